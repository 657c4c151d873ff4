"""Checks that fail at run time on every route, XLA and TFLite too."""

from __future__ import annotations

import functools
import re
from typing import Any

import tensorflow as tf

from tf_unique._tensors import placement


def check(condition: tf.Tensor, *message: Any) -> tf.Tensor:
    """Returns an int32 0, or fails.

    XLA and TFLite drop the assertion. XLA then fails on the reshape, and TFLite on
    the gather.
    """
    assertion = tf.raw_ops.Assert(condition=condition, data=message)
    with tf.control_dependencies([assertion]):
        one = tf.cast(condition, tf.int32)
        zero = tf.reshape(1 - one, [one], name=name_for(message[0]))
        return tf.gather([0], tf.reduce_sum(zero))


def name_for(message: str) -> str:
    """An error from XLA shows only the name of the op."""
    return re.sub(r"\W+", "_", message.partition(",")[0])


def including(zero: tf.Tensor, integers: tf.Tensor) -> tf.Tensor:
    """As `after`, for a check that fails only at run time, which XLA would drop."""
    return tf.bitwise.bitwise_xor(integers, tf.cast(zero, integers.dtype))


def after(checks: list[tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    """Returns `x`, which now depends on the results of `check`."""
    if not checks:
        return x
    # No converter can tell that this is x, and so drop the checks.
    stacked = placement.restored(tf.expand_dims(placement.movable(x), 0), x.dtype)
    return placement.gather(stacked, functools.reduce(tf.add, checks))


def checked_same(
    x: tf.Tensor, given: tf.Tensor, wanted: tf.Tensor, message: str
) -> tf.Tensor:
    """Returns `x`, after a check that a vector of integers is the `wanted` one."""
    given, wanted = tf.cast(given, tf.int64), tf.cast(wanted, tf.int64)
    return after([check(are_same(given, wanted), message, wanted, "but has", given)], x)


def are_same(a: tf.Tensor, b: tf.Tensor) -> tf.Tensor:
    """Compares two vectors, whose lengths may differ."""
    # Joined in both orders, they have one length even if they differ in theirs.
    same = tf.equal(tf.concat([a, b], 0), tf.concat([b, a], 0))
    return tf.reduce_all(same) & tf.equal(tf.size(a), tf.size(b))
