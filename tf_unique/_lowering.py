"""Carries out a call with stock ops, for XLA, TFLite and plain servers."""

from __future__ import annotations

import tensorflow as tf

from tf_unique import _numbering, _stock_checks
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
    if call.keys is Keys.SLICES and call.x.shape.rank != 1:
        slicing = Slicing(call.x, call.axis)
        outputs = _group(call, slicing.to_rows(call.x))
        outputs = outputs._replace(y=slicing.from_rows(outputs.y))
    elif call.keys is Keys.ROWS:
        outputs = _group_by_row(call)
    else:
        outputs = _group(call, _flatten(call.x))
    if call.keys in (Keys.ELEMENTS, Keys.ROWS) and call.x.shape.rank != 1:
        outputs = outputs._replace(idx=tf.reshape(outputs.idx, tf.shape(call.x)))
    for tensor, shape in zip(outputs, shapes):
        if tensor is not None and shape is not None:
            tensor.set_shape(shape)
    return outputs


def _flatten(x: tf.Tensor) -> tf.Tensor:
    return x if x.shape.rank == 1 else tf.reshape(x, [-1])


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
    options = call.options
    if _is_plain(call, keys):
        return Outputs(*tf.unique(keys, options.out_idx), None, None)
    codes = _numbering.encode(keys, options.equal_nan)
    if call.consecutive:
        return _describe_groups(call, keys, _numbering.number_runs(codes))
    return _describe_groups(call, keys, _numbering.number_groups(codes, options.sorted))


def _group_by_row(call: Call) -> Outputs:
    """Groups the pairs of row and element, whose groups come row by row."""
    keys, splits = _flatten(call.x), call.row_splits
    if splits is None:
        shape = tf.shape(call.x, tf.int64)
        splits = tf.range(shape[0] + 1) * shape[1]
    rows = tf.ragged.row_splits_to_segment_ids(splits, out_type=tf.int64)
    codes = _numbering.encode(keys[:, None], call.options.equal_nan)
    parts = tf.concat([rows[:, None], tf.cast(codes.parts, tf.int64)], 1)
    ids = _numbering.number_groups(codes._replace(parts=parts), call.options.sorted)
    outputs = _describe_groups(call._replace(with_indices=True), keys, ids)
    lengths = _count(tf.gather(rows, outputs.indices), tf.size(splits) - 1)
    y_splits = tf.pad(tf.cumsum(lengths), [[1, 0]])
    return outputs._replace(
        idx=tf.cast(ids - tf.gather(y_splits, rows), call.options.out_idx),
        y_splits=tf.cast(y_splits, splits.dtype),
    )


def _count(ids: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    return tf.math.unsorted_segment_sum(tf.ones_like(ids, tf.int32), ids, groups)


def _describe_groups(call: Call, keys: tf.Tensor, ids: tf.Tensor) -> Outputs:
    options = call.options
    key_count = tf.size(ids)
    # The true length comes in last, as XLA can do little with one that it
    # learns at run time.
    if options.size is None:
        room = key_count
        length = tf.maximum(tf.reduce_max(ids), -1) + 1
    else:
        room = tf.maximum(key_count, options.size)
        length = options.size
    first = tf.math.unsorted_segment_min(tf.range(key_count), ids, room)
    is_group = first < key_count
    indices = tf.where(is_group, first, 0)
    if options.size is None:
        y = _gather(keys, indices)[:length]
    else:
        with_fill = _append_fill(keys, options.fill_value)
        y = _gather(with_fill, tf.where(is_group, first, key_count)[:length])
    return Outputs(
        y,
        tf.cast(ids, options.out_idx),
        tf.cast(indices, options.out_idx)[:length] if call.with_indices else None,
        tf.cast(_count(ids, room), options.out_idx)[:length]
        if call.with_count
        else None,
    )


def _gather(keys: tf.Tensor, positions: tf.Tensor) -> tf.Tensor:
    """Off the first axis, the gradient of a gather is dense."""
    return tf.squeeze(tf.gather(keys[None], positions, axis=1), 0)


def _append_fill(keys: tf.Tensor, fill_value: tf.Tensor | None) -> tf.Tensor:
    fill = tf.zeros([], keys.dtype) if fill_value is None else fill_value
    shape = tf.concat([[1], tf.shape(keys)[1:]], 0)
    return tf.concat([keys, tf.fill(shape, tf.stop_gradient(fill))], 0)
