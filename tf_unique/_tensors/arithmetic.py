"""Elementwise steps on the rows of a tensor."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._tensors.derivatives import with_dense_gradient


def broadcast_over(vector: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Adds dimensions of 1 to `vector`, so that it broadcasts over `rows`."""
    if None not in (vector.shape.rank, rows.shape.rank):
        return vector[(..., *[None] * (rows.shape.rank - vector.shape.rank))]
    ones = tf.ones([tf.rank(rows) - tf.rank(vector)], tf.int32)
    return tf.reshape(vector, tf.concat([tf.shape(vector), ones], 0))


def widened(floats: tf.Tensor) -> tf.Tensor:
    """Returns 16-bit floats as float32, and others as they are."""
    return tf.cast(floats, tf.float32) if floats.dtype.size == 2 else floats


def divide_rows(totals: tf.Tensor, counts: tf.Tensor) -> tf.Tensor:
    """Divides by integers, which may outgrow 16-bit floats. 0 counts as 1.

    `counts` has the leading dimensions of `totals`.
    """
    wide = widened(totals)
    real = wide.dtype.real_dtype
    divisors = broadcast_over(
        tf.maximum(tf.cast(counts, real), tf.ones([], real)), wide
    )
    if wide.dtype.is_complex:  # Part by part, or one infinity would make both NaN.
        return tf.complex(tf.math.real(wide) / divisors, tf.math.imag(wide) / divisors)
    # With NumPy's promotion, the gradient of a division fails on IndexedSlices.
    return tf.cast(with_dense_gradient(wide / divisors), totals.dtype)
