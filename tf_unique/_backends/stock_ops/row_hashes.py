"""Hashes each row of a matrix in one pass of stock ops.

A hash is the sum of the row's parts, each times an odd factor for its column, in
int64 that wraps around. The factors are fixed, so that a trace is always the same.
Keys can be chosen to collide, which costs time and changes no result.
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf

# Products of three small tables give two million factors before any repeats.
_LOW, _MIDDLE, _HIGH = (
    np.random.default_rng(size).integers(2**62, size=size) * 2 + 1
    for size in (128, 127, 129)
)


def hash_rows(codes: tf.Tensor) -> tf.Tensor:
    """Returns an int64 for each row of int64."""
    # The parts are halves, as the high bits of a whole code would wrap away.
    rows, width = tf.shape(codes)[0], 2 * tf.shape(codes)[1]
    halves = tf.reshape(tf.bitcast(codes, tf.int32), [rows, width])
    return tf.reduce_sum(tf.cast(halves, tf.int64) * _factors(width), 1)


def _factors(width: tf.Tensor) -> tf.Tensor:
    blocks = tf.range(width // len(_LOW) + 1)
    middle, high = (tf.gather(table, blocks % len(table)) for table in (_MIDDLE, _HIGH))
    return tf.reshape((middle * high)[:, None] * _LOW, [-1])[:width]


def scrambled_positions(count: tf.Tensor) -> tf.Tensor:
    """Returns a fixed hash of each position, as an int32 that is not negative."""
    positions = tf.cast(tf.range(count), tf.int64)
    return tf.cast(positions * np.int64(1103515245) % np.int64(2**31 - 1), tf.int32)
