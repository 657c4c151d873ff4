"""The backends under XLA. They pad on the way in, and trim on the way out."""
