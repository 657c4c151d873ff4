"""Copies the results' values out of `x` with stock ops, bit for bit."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._calls.call import Call
from tf_unique._tensors import bits
from tf_unique._tensors.axes import Slicing
from tf_unique._tensors.gathers import gather_densely, gather_or_fill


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
        keys = as_keys(x, slicing)
        if fill is None:
            y = gather_densely(keys, positions)
        else:
            y = gather_or_fill(keys, positions, fill)
        return y if slicing is None else slicing.from_rows(y)

    return bits.copy_exactly(copy, call.x, fill, positions)
