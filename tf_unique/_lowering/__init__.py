"""Carries out a call with stock ops, for XLA, TFLite and plain servers."""

from tf_unique._lowering.groups import run

__all__ = ["run"]
