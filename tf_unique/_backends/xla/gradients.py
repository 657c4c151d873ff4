"""The gradients of this library's ops, on padded arrays."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends.custom_ops import gradients
from tf_unique._backends.xla import padding


def of_keys(op: tf.Operation, y_gradient: tf.Tensor) -> tf.Tensor:
    x, indices = op.inputs[0], op.outputs[2]
    # The bounds of y come from `indices`, as reading y would cost XLA a copy.
    bounds, results = padding.bounds_of(x), padding.bounds_of(indices)
    axis, depth = gradients.axis_of(op), gradients.dimensions_of_rows(op)
    if axis is not None:
        rank = tf.size(bounds)
        results = tf.where(tf.equal(tf.range(rank), axis % rank), results, bounds)
    elif depth is not None:
        results = tf.concat([results, bounds[depth:]], 0)
    rows = padding.pad(y_gradient, results)
    rows.set_shape(op.outputs[0].shape)
    array = gradients.to_first_occurrences(
        op, rows, padding.pad(indices, fill=-1), bounds
    )
    if axis is None and depth is None:
        return padding.unflatten(tf.reshape(array, [-1]), x)
    return padding.cut_like(array, x)


def of_data(op: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    (data, idx, count), reduced = op.inputs, op.outputs[0]
    array = gradients.to_members(
        op,
        padding.pad_like(gradient, reduced),
        padding.pad_front_like(data, idx),
        padding.pad(idx, fill=-1),
        padding.pad(count),
        padding.pad(reduced),
    )
    return padding.cut_like(array, data)
