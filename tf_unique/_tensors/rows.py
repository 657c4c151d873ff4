"""Picks and scales the rows of a tensor, with dense gradients."""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from tf_unique._process.xla import is_in_xla
from tf_unique._tensors import bits, derivatives, placement
from tf_unique._tensors.derivatives import with_dense_gradient


def broadcast_over(vector: tf.Tensor, rows: tf.Tensor) -> tf.Tensor:
    """Adds dimensions of 1 to `vector`, so that it broadcasts over `rows`."""
    if None not in (vector.shape.rank, rows.shape.rank):
        return vector[(..., *[None] * (rows.shape.rank - vector.shape.rank))]
    ones = tf.ones([tf.rank(rows) - tf.rank(vector)], tf.int32)
    return tf.reshape(vector, tf.concat([tf.shape(vector), ones], 0))


def scrambled_positions(count: tf.Tensor) -> tf.Tensor:
    """Returns a fixed hash of each position, as an int32 that is not negative."""
    positions = tf.cast(tf.range(count), tf.int64)
    return tf.cast(positions * np.int64(1103515245) % np.int64(2**31 - 1), tf.int32)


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


def gather_or_fill(rows: tf.Tensor, places: tf.Tensor, fill: tf.Tensor) -> tf.Tensor:
    """As `tf.gather`, where the place after the last row gives the scalar `fill`."""
    joined = _with_last_row(placement.movable(rows), placement.movable(fill))
    joined = placement.restored(joined, rows.dtype)
    if _is_doubly_empty(rows, places):
        return tf.reshape(joined, places.shape + rows.shape[1:])
    return placement.gather(joined, places)


def _is_doubly_empty(rows: tf.Tensor, places: tf.Tensor) -> bool:
    """TensorFlow's forward mode fails on such a gather, which a reshape can replace."""
    return (
        places.shape.num_elements() == 0
        and rows.shape[1:].num_elements() == 0
        and not is_in_xla()
    )


def _with_last_row(rows: tf.Tensor, fill: tf.Tensor) -> tf.Tensor:
    last = tf.fill(tf.concat([[1], tf.shape(rows)[1:]], 0), tf.stop_gradient(fill))
    if not is_in_xla() or not (rows.dtype.is_floating or rows.dtype.is_complex):
        return with_dense_gradient(tf.concat([rows, last], 0))
    # Under XLA, the gradient of tf.concat has no forward mode.
    return derivatives.attach(
        tf.concat([tf.stop_gradient(rows), last], 0),
        rows,
        forward=lambda tangent: _with_last_row(tangent, tf.zeros_like(fill)),
        backward=lambda gradient: gradient[:-1],
    )


def gather_densely(rows: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """As `tf.gather`, but its gradient is not `IndexedSlices`."""
    if _is_doubly_empty(rows, places):
        return tf.reshape(rows, places.shape + rows.shape[1:])
    return tf.gather(with_dense_gradient(rows), places)


def take_rows(rows: tf.Tensor, places: tf.Tensor, fill: tf.Tensor | None) -> tf.Tensor:
    """Returns `gather_or_fill`, or with no `fill` a plain gather, bit for bit."""

    def copy(rows: tf.Tensor, fill: tf.Tensor | None) -> tf.Tensor:
        if fill is not None:
            return gather_or_fill(rows, places, fill)
        gather = placement.gather if rows.dtype.is_integer else gather_densely
        return gather(rows, places)

    return bits.copy_exactly(copy, rows, fill, places)


def read_without_copies(table: tf.Variable) -> None:
    """After an update of its rows, TensorFlow would copy all of it for each read.

    Keras's `Embedding` makes such a read in every step.
    """
    if not is_in_xla():
        tf.raw_ops.DisableCopyOnRead(resource=table.handle)
