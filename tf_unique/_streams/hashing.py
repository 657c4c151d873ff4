"""A hash of keys that is the same in every process and release.

Stored ids depend on it, so it never changes. Equal keys have equal hashes.
"""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends.stock_ops import codes


def buckets_of(columns: list[tf.Tensor], count: int) -> tf.Tensor:
    """Returns an int64 in [0, count) for each row of the columns."""
    with tf.device("CPU:0"):
        hashes = [tf.fingerprint(_canonical(column)) for column in columns]
        joined = hashes[0] if len(hashes) == 1 else tf.fingerprint(tf.stack(hashes, 1))
        return tf.bitcast(joined, tf.int64) % count


def _canonical(column: tf.Tensor) -> tf.Tensor:
    if column.shape[1:].num_elements() == 0:  # Its fingerprint would be random.
        return tf.zeros(tf.shape(column)[:1], tf.int64)
    if column.dtype == tf.string:
        return column
    rows = tf.reshape(column, [tf.shape(column)[0], column.shape[1:].num_elements()])
    return codes.encode(rows, equal_nan=True)
