"""Copies the results' values out of `x` with stock ops, bit for bit."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._call import Call
from tf_unique._slices import Slicing


def as_keys(x: tf.Tensor, slicing: Slicing | None) -> tf.Tensor:
    """Returns the slices as the rows of a matrix, or else all the elements."""
    if slicing is not None:
        return slicing.to_rows(x)
    return x if x.shape.rank == 1 else tf.reshape(x, [-1])


def take(
    call: Call, keys: tf.Tensor, slicing: Slicing | None, positions: tf.Tensor
) -> tf.Tensor:
    """Returns `y`. The position after the last key stands for padding."""
    fill = call.options.fill_value
    if fill is None and call.options.size is not None:
        fill = tf.zeros([], call.x.dtype)

    def copy(keys: tf.Tensor, fill: tf.Tensor | None) -> tf.Tensor:
        y = _gather(keys if fill is None else _append(keys, fill), positions)
        return y if slicing is None else slicing.from_rows(y)

    y = copy(keys, fill)
    if y.dtype != tf.bfloat16:
        return y
    # XLA may move bfloat16 as float32, which rewrites the bits of a NaN. So
    # integers carry the values, and the floats only the gradient.
    bits = copy(as_keys(_bits(call.x), slicing), None if fill is None else _bits(fill))
    # The compiler cannot see that this adds 0, so it cannot cancel the casts.
    bits += tf.cast(tf.reduce_any(positions < 0), tf.int16)
    return tf.grad_pass_through(lambda _: tf.bitcast(bits, y.dtype))(y)


def _bits(x: tf.Tensor) -> tf.Tensor:
    return tf.bitcast(tf.stop_gradient(x), tf.int16)


def _gather(keys: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
    """The reshape makes the gradient dense."""
    same = tf.reshape(keys, tf.shape(keys))
    same.set_shape(keys.shape)
    return tf.gather(same, positions)


def _append(keys: tf.Tensor, fill: tf.Tensor) -> tf.Tensor:
    shape = tf.concat([[1], tf.shape(keys)[1:]], 0)
    return tf.concat([keys, tf.fill(shape, tf.stop_gradient(fill))], 0)
