"""The gradients of the ops. They are differentiable too, so higher orders follow."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique._backends.custom_ops.ops import CustomOps
from tf_unique._calls.arguments import INEXACT_DTYPES
from tf_unique._tensors import bits, placement
from tf_unique._tensors.arithmetic import broadcast_over, divide_rows
from tf_unique._tensors.axes import with_axis_first
from tf_unique._tensors.derivatives import with_dense_gradient
from tf_unique._tensors.gathers import gather_or_fill

WITH_GRADIENT = ("Unique", "UniqueV2", "UniqueConsecutive", "UniquePerRow", "Reduce")
WITHOUT_GRADIENT = (
    *("PlainUnique", "Positions", "IndexOf", "DropDuplicatesDataset", "Vocabulary"),
    *("VocabularyAdd", "VocabularyIndexOf", "VocabularyKeysOf", "VocabularyCountsOf"),
    *("VocabularyEqualNan", "VocabularySize", "VocabularyExport", "VocabularyImport"),
    *("VocabularyRestore", "VocabularyRelease", "IndexOfRecords", "TakeText"),
    "UpdateRows",
)


def of_keys(op: tf.Operation, y_gradient: tf.Tensor) -> tf.Tensor:
    x = op.inputs[0]
    # XLA may compile this graph later, and reshapes by a run-time int32 alone.
    has_slices = axis_of(op) is not None or dimensions_of_rows(op) is not None
    shape = tf.shape(x, tf.int64 if has_slices else tf.int32)
    gradient = to_first_occurrences(op, y_gradient, op.outputs[2], shape)
    gradient.set_shape(x.shape)
    return gradient


def of_columns(op: tf.Operation, *gradients: Any) -> list[tf.Tensor | None]:
    """The gradient of the op on records."""
    idx, first = op.outputs[-4:-2]
    dense = len(op.inputs) - 2 * op.get_attr("ragged")
    return [
        with_dense_gradient(
            tf.math.unsorted_segment_sum(
                tf.convert_to_tensor(gradient), first, tf.size(idx)
            )
        )
        if gradient is not None and at < dense and x.dtype in INEXACT_DTYPES
        else None
        for at, (x, gradient) in enumerate(zip(op.inputs, gradients))
    ]


def of_data(op: tf.Operation, gradient: tf.Tensor) -> tf.Tensor:
    data, idx, count = op.inputs
    result = to_members(op, gradient, data, idx, count, op.outputs[0])
    result.set_shape(data.shape)
    return result


def axis_of(op: tf.Operation) -> tf.Tensor | None:
    """Returns the axis of the slices as a scalar, or `None` for other keys."""
    takes_axis = op.type in ("TfUnique>UniqueV2", "TfUnique>UniqueConsecutive")
    if not takes_axis or op.get_attr("flatten"):
        return None
    return tf.reduce_sum(tf.cast(op.inputs[1], tf.int32))


def dimensions_of_rows(op: tf.Operation) -> int | None:
    """Returns how many dimensions of `x` run over the keys of `unique_per_row`."""
    return 2 - op.get_attr("ragged") if op.type == "TfUnique>UniquePerRow" else None


def to_first_occurrences(
    op: tf.Operation, y_gradient: tf.Tensor, indices: tf.Tensor, shape: tf.Tensor
) -> tf.Tensor:
    """Returns a tensor of `shape`, with zeros for all the other keys."""
    if not op.get_attr("with_indices"):
        raise ValueError(f"The gradient of {op.type} needs with_indices=True")
    axis, first = axis_of(op), placement.comparable(indices)
    keys = (
        tf.reduce_prod(shape[: dimensions_of_rows(op)]) if axis is None else shape[axis]
    )
    keys = tf.cast(keys, tf.int32)
    has_size = op.type == "TfUnique>UniqueV2" and op.get_attr("size") >= 0
    if has_size:
        # Padding has index 0, like the first key's group, which comes before it.
        is_zero = tf.equal(first, 0)
        zeros_so_far = tf.cumsum(tf.cast(is_zero, tf.int64))
        is_padding = is_zero & (zeros_so_far > tf.cast(keys > 0, tf.int64))
        first = tf.where(is_padding, -tf.ones_like(first), first)

    def scatter(rows: tf.Tensor) -> tf.Tensor:
        if has_size:  # There may be rows and no keys, and not every compiler allows it.
            return tf.math.unsorted_segment_sum(rows, first, tf.maximum(keys, 1))[:keys]
        return tf.math.unsorted_segment_sum(rows, first, keys)

    if axis is not None:
        return with_axis_first(scatter, y_gradient, axis)
    # The forward mode of a segment sum gives IndexedSlices.
    return tf.reshape(with_dense_gradient(scatter(y_gradient)), shape)


def to_members(
    op: tf.Operation,
    gradient: tf.Tensor,
    data: tf.Tensor,
    idx: tf.Tensor,
    count: tf.Tensor,
    reduced: tf.Tensor,
) -> tf.Tensor:
    """Returns the gradient of `data`. A key whose `idx` is no group's gets zero."""
    reduction = op.get_attr("reduction").decode()
    zero = tf.zeros([], data.dtype)
    groups = tf.cast(tf.shape(gradient)[0], tf.int64)
    ids = placement.comparable(idx)
    places = tf.where(ids >= 0, tf.minimum(ids, groups), groups)

    def spread(rows: tf.Tensor) -> tf.Tensor:
        return gather_or_fill(rows, places, tf.zeros([], rows.dtype))

    if reduction == "sum":
        return spread(gradient)
    if reduction == "mean":
        return spread(divide_rows(gradient, count))
    if reduction in ("min", "max"):
        is_tie = bits.are_same(data, spread(reduced))
        ties = CustomOps().reduce(tf.cast(is_tie, tf.int32), "sum", idx, count)
        return tf.where(is_tie, spread(divide_rows(gradient, ties)), zero)
    positions = tf.reshape(tf.range(tf.cast(tf.size(ids), tf.int64)), tf.shape(ids))
    picks = spread(CustomOps().reduce(positions, reduction, idx, count))
    is_picked = broadcast_over(tf.equal(positions, picks), data)
    return tf.where(is_picked, spread(gradient), zero)
