"""Gathers the rows of a tensor, with dense gradients."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._process.xla import is_in_xla
from tf_unique._tensors import bits, derivatives, placement
from tf_unique._tensors.derivatives import with_dense_gradient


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


def as_gathered(y: tf.Tensor, rows: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    """Gives `y`, a copy of the `rows` at `places`, the derivatives of a gather."""
    if not (y.dtype.is_floating or y.dtype.is_complex):
        return y
    return derivatives.attach(
        y,
        rows,
        forward=lambda tangent: gather_densely(tangent, places),
        # With int32 places, a GPU would run this sum's gradient on the host.
        backward=lambda dy: tf.math.unsorted_segment_sum(
            dy, tf.cast(places, tf.int64), tf.shape(rows)[0]
        ),
    )
