"""Finds the groups of a call's keys with stock ops, and describes them."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._call import Call, Layout, Scope
from tf_unique._lowering import checks, numbering, values
from tf_unique._results import Outputs
from tf_unique._slices import Slicing

# Stock Unique follows our rules for these on every route.
_PLAIN_DTYPES = (tf.int32, tf.int64, tf.string)


def run(call: Call) -> Outputs:
    """Returns the same bits and static shapes as the kernels."""
    if call.options.sorted and call.x.dtype == tf.string:
        raise ValueError(
            "sorted=True is not portable for x of dtype string, as stock "
            "TensorFlow cannot sort strings. Leave it out, or leave portable()."
        )
    shapes = checks.static_shapes(call)
    call = call._replace(x=checks.checked_at_run_time(call))
    has_slices = call.layout is Layout.SLICES and call.x.shape.rank != 1
    slicing = Slicing(call.x, call.axis, tf.int32) if has_slices else None
    keys = values.as_keys(call.x, slicing)
    if _is_plain(call, keys):
        outputs = _group_plainly(keys, call.options.out_idx)
    else:
        group = _group_by_row if call.scope is Scope.ROWS else _group
        outputs = group(call, keys)
        y = values.take(call, keys, slicing, positions=outputs.y)
        outputs = outputs._replace(y=y)
    if call.layout is Layout.ELEMENTS and call.x.shape.rank != 1:
        outputs = outputs._replace(idx=tf.reshape(outputs.idx, tf.shape(call.x)))
    for tensor, shape in zip(outputs, shapes):
        if tensor is not None and shape is not None:
            tensor.set_shape(shape)
    return outputs


def _is_plain(call: Call, keys: tf.Tensor) -> bool:
    return (
        keys.shape.rank == 1
        and keys.dtype in _PLAIN_DTYPES
        and call.scope is Scope.ALL
        and not (call.wants.indices or call.wants.count)
        and not call.options.sorted
        and call.options.size is None
    )


def _group(call: Call, keys: tf.Tensor) -> Outputs:
    """Groups the elements of a vector or the rows of a matrix."""
    codes = numbering.encode(keys, call.options.equal_nan)
    if call.scope is Scope.NEIGHBOURS:
        return _describe_groups(call, numbering.number_runs(codes))
    return _describe_groups(call, numbering.number_groups(codes, call.options.sorted))


def _group_plainly(keys: tf.Tensor, out_idx: tf.DType) -> Outputs:
    y, idx = numbering.stock_unique(keys)
    if keys.shape[0] is None:
        y = _select(y, tf.range(tf.size(y)) <= tf.reduce_max(idx))
    return Outputs(y, tf.cast(idx, out_idx), None, None)


def _group_by_row(call: Call, keys: tf.Tensor) -> Outputs:
    """Groups the pairs of row and element, whose groups come row by row."""
    splits = call.row_splits
    if splits is None:
        shape = tf.shape(call.x, tf.int64)
        splits = tf.range(shape[0] + 1) * shape[1]
    rows = tf.ragged.row_splits_to_segment_ids(splits, out_type=tf.int64)
    codes = numbering.encode(keys[:, None], call.options.equal_nan)
    parts = tf.concat([rows[:, None], tf.cast(codes.parts, tf.int64)], 1)
    idx = numbering.number_groups(codes._replace(parts=parts), call.options.sorted)
    outputs = _describe_groups(
        call._replace(wants=call.wants._replace(indices=True)), idx
    )
    lengths = _count(tf.gather(rows, outputs.indices), tf.size(splits) - 1)
    y_splits = tf.pad(tf.cumsum(lengths), [[1, 0]])
    return outputs._replace(
        idx=tf.cast(idx - tf.gather(y_splits, rows), call.options.out_idx),
        y_splits=tf.cast(y_splits, splits.dtype),
    )


def _count(idx: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    return tf.math.unsorted_segment_sum(tf.ones_like(idx, tf.int32), idx, groups)


def _describe_groups(call: Call, idx: tf.Tensor) -> Outputs:
    """In place of `y`, returns the positions that `values.take` needs."""
    options = call.options
    key_count = tf.size(idx)
    room = key_count if options.size is None else tf.maximum(key_count, options.size)
    first = tf.math.unsorted_segment_min(tf.range(key_count), idx, room)
    is_group = first < key_count

    def results(by_id: tf.Tensor) -> tf.Tensor:
        kept = (
            _select(by_id, is_group) if options.size is None else by_id[: options.size]
        )
        return tf.cast(kept, options.out_idx)

    return Outputs(
        results(tf.minimum(first, key_count)),
        tf.cast(idx, options.out_idx),
        results(tf.where(is_group, first, 0)) if call.wants.indices else None,
        results(_count(idx, room)) if call.wants.count else None,
    )


def _select(vector: tf.Tensor, is_kept: tf.Tensor) -> tf.Tensor:
    """Not a slice: XLA often fails on one whose end it learns at run time."""
    return tf.gather(vector, tf.where(is_kept)[:, 0])
