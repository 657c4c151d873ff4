"""Copies the results' values out of `x` with stock ops, bit for bit."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_unique._call import Call
from tf_unique._slices import Slicing, gather_densely, gather_or_fill, with_axis_first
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
        def gather(keys: tf.Tensor) -> tf.Tensor:
            if fill is None:
                return gather_densely(keys, positions)
            return gather_or_fill(keys, positions, fill)

        if slicing is not None and is_in_xla():
            return with_axis_first(gather, x, call.axis)
        y = gather(as_keys(x, slicing))
        return y if slicing is None else slicing.from_rows(y)

    return _keeping_bits(copy, call.x, fill, positions)


def _keeping_bits(
    copy: Callable[[tf.Tensor, Any], tf.Tensor],
    x: tf.Tensor,
    fill: tf.Tensor | None,
    positions: tf.Tensor,
) -> tf.Tensor:
    """Returns `copy(x, fill)`, which reads the `positions` of `x`."""
    y = copy(x, fill)
    if y.dtype != tf.bfloat16:
        return y
    # XLA may move bfloat16 as float32, which rewrites the bits of a NaN. So
    # integers carry the values, and the floats only the gradient.
    bits = copy(_bits(x), None if fill is None else _bits(fill))
    # The compiler cannot see that this adds 0, so it cannot cancel the casts.
    bits += tf.cast(tf.reduce_any(positions < 0), tf.int16)
    return tf.grad_pass_through(lambda _: tf.bitcast(bits, y.dtype))(y)


def take_rows(rows: tf.Tensor, positions: tf.Tensor, fill: tf.Tensor) -> tf.Tensor:
    """Returns `gather_or_fill`, bit for bit."""
    return _keeping_bits(
        lambda rows, fill: gather_or_fill(rows, positions, fill), rows, fill, positions
    )


def _bits(x: tf.Tensor) -> tf.Tensor:
    return tf.bitcast(tf.stop_gradient(x), tf.int16)
