"""What the suites share: inputs, peers, timing and tables."""
