"""Gives equal rows equal ids, in steps that depend only on their shape.

XLA cannot vectorize a loop whose length depends on the values.
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from tf_unique._backends.stock_ops.numbering import number_each


def number_rows(codes: tf.Tensor, sorted: bool) -> tf.Tensor:
    return _join_columns(number_each(codes, sorted), sorted)


def _number_pairs(left: tf.Tensor, right: tf.Tensor, sorted: bool) -> tf.Tensor:
    pairs = tf.cast(left, tf.int64) * np.int64(2**31) + tf.cast(right, tf.int64)
    return number_each(pairs, sorted)


def _join_columns(idx: tf.Tensor, sorted: bool) -> tf.Tensor:
    """Joins the ids of a row's elements, in pairs, into one for the row."""
    width = idx.shape[1]
    if width is None:
        return _join_any_number_of_columns(idx, sorted)
    if width == 0:
        return tf.reduce_sum(idx, 1)
    while width > 1:
        idx = tf.pad(idx, [[0, 0], [0, width % 2]])
        idx = _number_pairs(idx[:, 0::2], idx[:, 1::2], sorted)
        width = (width + 1) // 2
    return idx[:, 0]


def _join_any_number_of_columns(idx: tf.Tensor, sorted: bool) -> tf.Tensor:
    """XLA's loops keep their shapes, so the span of each id doubles instead."""
    idx = tf.pad(idx, [[0, 0], [0, 1]])  # There may be no column.
    width = tf.shape(idx)[1]
    columns = tf.range(width)

    def double(span: tf.Tensor, idx: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        following = tf.gather(idx, (columns + span) % width, axis=1)
        return 2 * span, tf.ensure_shape(
            _number_pairs(idx, following, sorted), idx.shape
        )

    _, idx = tf.while_loop(lambda span, _: span < width, double, (1, idx))
    return number_each(idx[:, 0], sorted)
