"""Carries out a call with stock ops, for XLA, TFLite and plain servers."""

from __future__ import annotations

import tensorflow as tf

from tf_unique import _numbering, _stock_checks, _stock_values
from tf_unique._call import Call, Keys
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
    shapes = _stock_checks.static_shapes(call)
    call = call._replace(x=_stock_checks.checked_at_run_time(call))
    has_slices = call.keys is Keys.SLICES and call.x.shape.rank != 1
    slicing = Slicing(call.x, call.axis, tf.int32) if has_slices else None
    keys = _stock_values.as_keys(call.x, slicing)
    if _is_plain(call, keys):
        outputs = _group_plainly(keys, call.options.out_idx)
    else:
        group = _group_by_row if call.keys is Keys.ROWS else _group
        outputs = group(call, keys)
        y = _stock_values.take(call, keys, slicing, positions=outputs.y)
        outputs = outputs._replace(y=y)
    if call.keys in (Keys.ELEMENTS, Keys.ROWS) and call.x.shape.rank != 1:
        outputs = outputs._replace(idx=tf.reshape(outputs.idx, tf.shape(call.x)))
    for tensor, shape in zip(outputs, shapes):
        if tensor is not None and shape is not None:
            tensor.set_shape(shape)
    return outputs


def _is_plain(call: Call, keys: tf.Tensor) -> bool:
    return (
        keys.shape.rank == 1
        and keys.dtype in _PLAIN_DTYPES
        and not (call.consecutive or call.with_indices or call.with_count)
        and not call.options.sorted
        and call.options.size is None
    )


def _group(call: Call, keys: tf.Tensor) -> Outputs:
    """Groups the elements of a vector or the rows of a matrix."""
    codes = _numbering.encode(keys, call.options.equal_nan)
    if call.consecutive:
        return _describe_groups(call, _numbering.number_runs(codes))
    return _describe_groups(call, _numbering.number_groups(codes, call.options.sorted))


def _group_plainly(keys: tf.Tensor, out_idx: tf.DType) -> Outputs:
    y, ids = _numbering.stock_unique(keys)
    if keys.shape[0] is None:
        y = _select(y, tf.range(tf.size(y)) <= tf.reduce_max(ids))
    return Outputs(y, tf.cast(ids, out_idx), None, None)


def _group_by_row(call: Call, keys: tf.Tensor) -> Outputs:
    """Groups the pairs of row and element, whose groups come row by row."""
    splits = call.row_splits
    if splits is None:
        shape = tf.shape(call.x, tf.int64)
        splits = tf.range(shape[0] + 1) * shape[1]
    rows = tf.ragged.row_splits_to_segment_ids(splits, out_type=tf.int64)
    codes = _numbering.encode(keys[:, None], call.options.equal_nan)
    parts = tf.concat([rows[:, None], tf.cast(codes.parts, tf.int64)], 1)
    ids = _numbering.number_groups(codes._replace(parts=parts), call.options.sorted)
    outputs = _describe_groups(call._replace(with_indices=True), ids)
    lengths = _count(tf.gather(rows, outputs.indices), tf.size(splits) - 1)
    y_splits = tf.pad(tf.cumsum(lengths), [[1, 0]])
    return outputs._replace(
        idx=tf.cast(ids - tf.gather(y_splits, rows), call.options.out_idx),
        y_splits=tf.cast(y_splits, splits.dtype),
    )


def _count(ids: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    return tf.math.unsorted_segment_sum(tf.ones_like(ids, tf.int32), ids, groups)


def _describe_groups(call: Call, ids: tf.Tensor) -> Outputs:
    """In place of `y`, returns the positions that `_stock_values.take` needs."""
    options = call.options
    key_count = tf.size(ids)
    room = key_count if options.size is None else tf.maximum(key_count, options.size)
    first = tf.math.unsorted_segment_min(tf.range(key_count), ids, room)
    is_group = first < key_count

    def results(by_id: tf.Tensor) -> tf.Tensor:
        kept = (
            _select(by_id, is_group) if options.size is None else by_id[: options.size]
        )
        return tf.cast(kept, options.out_idx)

    return Outputs(
        results(tf.minimum(first, key_count)),
        tf.cast(ids, options.out_idx),
        results(tf.where(is_group, first, 0)) if call.with_indices else None,
        results(_count(ids, room)) if call.with_count else None,
    )


def _select(values: tf.Tensor, is_kept: tf.Tensor) -> tf.Tensor:
    """Not a slice: XLA often fails on one whose end it learns at run time."""
    return tf.gather(values, tf.where(is_kept)[:, 0])
