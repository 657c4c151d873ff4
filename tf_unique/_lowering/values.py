"""Copies the results' values out of `x` with stock ops, bit for bit."""

from __future__ import annotations

import functools

import tensorflow as tf

from tf_unique._call import Call
from tf_unique._slices import Slicing, with_axis_first
from tf_unique._tracing import is_in_xla


def as_keys(x: tf.Tensor, slicing: Slicing | None) -> tf.Tensor:
    """Returns the slices as the rows of a matrix, or else all the elements."""
    if slicing is not None:
        return slicing.to_rows(x)
    return x if x.shape.rank == 1 else tf.reshape(x, [-1])


def take(call: Call, slicing: Slicing | None, positions: tf.Tensor) -> tf.Tensor:
    """Returns `y`. The position after the last key stands for padding."""
    fill = call.options.fill_value
    if fill is None and call.options.size is not None:
        fill = tf.zeros([], call.x.dtype)

    def copy(x: tf.Tensor, fill: tf.Tensor | None) -> tf.Tensor:
        gather = functools.partial(_gather, fill=fill, positions=positions)
        if slicing is not None and is_in_xla():
            return with_axis_first(gather, x, call.axis)
        y = gather(as_keys(x, slicing))
        return y if slicing is None else slicing.from_rows(y)

    y = copy(call.x, fill)
    if y.dtype != tf.bfloat16:
        return y
    # XLA may move bfloat16 as float32, which rewrites the bits of a NaN. So
    # integers carry the values, and the floats only the gradient.
    bits = copy(_bits(call.x), None if fill is None else _bits(fill))
    # The compiler cannot see that this adds 0, so it cannot cancel the casts.
    bits += tf.cast(tf.reduce_any(positions < 0), tf.int16)
    return tf.grad_pass_through(lambda _: tf.bitcast(bits, y.dtype))(y)


def _bits(x: tf.Tensor) -> tf.Tensor:
    return tf.bitcast(tf.stop_gradient(x), tf.int16)


def _gather(keys: tf.Tensor, fill: tf.Tensor | None, positions: tf.Tensor) -> tf.Tensor:
    if fill is not None:
        shape = tf.concat([[1], tf.shape(keys)[1:]], 0)
        keys = tf.concat([keys, tf.fill(shape, tf.stop_gradient(fill))], 0)
    same = tf.reshape(keys, tf.shape(keys))  # It makes the gradient dense.
    same.set_shape(keys.shape)
    return tf.gather(same, positions)
