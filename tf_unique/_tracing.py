"""What kind of trace a call is part of."""

from __future__ import annotations

import tensorflow as tf


def is_in_xla() -> bool:
    """Returns whether a function is being traced for XLA."""
    return (
        not tf.executing_eagerly()
        and tf.__internal__.get_enclosing_xla_context() is not None
    )
