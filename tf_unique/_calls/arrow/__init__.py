"""Reads columns through pyarrow. It is imported when the first one comes in."""
