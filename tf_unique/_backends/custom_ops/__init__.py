"""Carries out a call with this library's ops, and gives them gradients."""
