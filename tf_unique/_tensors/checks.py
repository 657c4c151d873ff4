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
    name = re.sub(r"\W+", "_", message[0].partition(",")[0])
    with tf.control_dependencies(
        [tf.raw_ops.Assert(condition=condition, data=message)]
    ):
        one = tf.cast(condition, tf.int32)
        return tf.gather([0], tf.reduce_sum(tf.reshape(1 - one, [one], name=name)))


def after(checks: list[tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    """Returns `x`, which now depends on the results of `check`."""
    if not checks:
        return x
    # No converter can tell that this is x, and so drop the checks.
    stacked = placement.restored(tf.expand_dims(placement.movable(x), 0), x.dtype)
    return placement.gather(stacked, functools.reduce(tf.add, checks))


def checked_same(
    x: tf.Tensor, given: tf.Tensor, wanted: tf.Tensor, takes: str
) -> tf.Tensor:
    """Returns `x`, after a check that a vector of integers is the `wanted` one."""
    given, wanted = tf.cast(given, tf.int64), tf.cast(wanted, tf.int64)
    # Joined in both orders, they have one length even if they differ in theirs.
    same = tf.equal(tf.concat([given, wanted], 0), tf.concat([wanted, given], 0))
    agree = tf.reduce_all(same) & tf.equal(tf.size(given), tf.size(wanted))
    return after([check(agree, takes, wanted, "but has", given)], x)
