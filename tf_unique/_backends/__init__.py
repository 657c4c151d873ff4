"""The ways to carry out a call, and the one choice among them."""
