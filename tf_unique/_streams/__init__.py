"""What keeps keys from one call to the next: tables, their storage, and datasets."""
