"""Pools the rows of an embedding table, and updates them."""
