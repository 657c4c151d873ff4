"""The gradient of a reduction. It is differentiable too, so higher orders follow."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique import _ops
from tf_unique._arguments import INEXACT_DTYPES
from tf_unique._slices import broadcast_over, divide_rows, gather_or_fill


def of_data(op: tf.Operation, gradient: Any) -> list[Any]:
    data, idx, count = op.inputs
    if data.dtype not in INEXACT_DTYPES:
        return [None] * 3
    gradient = tf.convert_to_tensor(gradient)
    reduction = op.get_attr("reduction").decode()
    zero = tf.zeros([], data.dtype)
    groups = tf.cast(tf.size(count), idx.dtype)
    # A key in no group reads the spare row.
    places = tf.where((idx >= 0) & (idx < groups), idx, groups)

    def to_members(rows: tf.Tensor) -> tf.Tensor:
        return gather_or_fill(rows, places, tf.zeros([], rows.dtype))

    if reduction == "sum":
        result = to_members(gradient)
    elif reduction == "mean":
        result = to_members(divide_rows(gradient, broadcast_over(count, gradient)))
    elif reduction in ("min", "max"):
        is_tie = tf.equal(data, to_members(op.outputs[0]))
        ties = _ops.reduce(tf.cast(is_tie, tf.int32), idx, count, "sum")
        result = tf.where(is_tie, to_members(divide_rows(gradient, ties)), zero)
    else:
        positions = tf.reshape(tf.range(tf.size(idx)), tf.shape(idx))
        picks = to_members(_ops.reduce(positions, idx, count, reduction))
        is_picked = broadcast_over(tf.equal(positions, picks), data)
        result = tf.where(is_picked, to_members(gradient), zero)
    result.set_shape(data.shape)
    return [result, None, None]
