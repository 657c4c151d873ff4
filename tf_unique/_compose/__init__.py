"""What is built from other calls, on any backend."""
