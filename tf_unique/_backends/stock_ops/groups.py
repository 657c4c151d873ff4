"""Finds the groups of a call's keys with stock ops, and describes them."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends.stock_ops import checks, codes, numbering, values
from tf_unique._calls.arguments import INEXACT_DTYPES
from tf_unique._calls.call import Call, Layout, Scope
from tf_unique._calls.results import Outputs
from tf_unique._tensors.axes import Slicing, merge_dimensions
from tf_unique._tensors.gathers import gather_densely

# For these dtypes, stock Unique follows our rules on every route.
_PLAIN_DTYPES = (tf.int32, tf.int64, tf.string)


def run(call: Call) -> Outputs:
    """Returns the same bits as the kernels."""
    if call.options.sorted and call.x.dtype == tf.string:
        raise ValueError(
            "sorted=True is not portable for x of dtype string, as stock "
            "TensorFlow cannot sort strings. Leave it out, or leave portable()."
        )
    call = call._replace(x=checks.checked_at_run_time(call))
    return (_group_by_row if call.scope is Scope.ROWS else _group_anywhere)(call)


def _group_anywhere(call: Call) -> Outputs:
    has_slices = call.layout is Layout.SLICES and call.x.shape.rank != 1
    slicing = Slicing(call.x, call.axis, tf.int32) if has_slices else None
    keys = values.as_keys(call.x, slicing)
    if _is_plain(call, keys):
        outputs = _group_plainly(call, keys)
    else:
        outputs = describe(
            call, ids_of(call, codes.encode(keys, call.options.equal_nan))
        )
        outputs = outputs._replace(y=values.take(call, slicing, outputs.y))
    if call.layout is Layout.ELEMENTS and call.x.shape.rank != 1:
        outputs = outputs._replace(idx=tf.reshape(outputs.idx, tf.shape(call.x)))
    return outputs


def _is_plain(call: Call, keys: tf.Tensor) -> bool:
    return (
        keys.shape.rank == 1
        and keys.dtype not in INEXACT_DTYPES
        and call.scope is Scope.ALL
        and not call.wants.indices
        and not call.options.sorted
        and call.options.size is None
    )


def ids_of(call: Call, encoded: tf.Tensor) -> tf.Tensor:
    if call.scope is Scope.NEIGHBOURS:
        return numbering.number_runs(encoded)
    has_size = call.options.size is not None
    return numbering.number_groups(encoded, call.options.sorted, is_static=has_size)


def _group_plainly(call: Call, keys: tf.Tensor) -> Outputs:
    """Needs no first positions."""
    wide = keys if keys.dtype in _PLAIN_DTYPES else codes.widen(keys)
    y, idx = numbering.stock_unique(wide)
    groups = count_of(idx)
    if keys.shape[0] is None:
        y = _front(y, groups)
    count = None
    if call.wants.count:
        count = tf.cast(_front(_count(idx, tf.size(idx)), groups), call.options.out_idx)
    y = y if wide is keys else tf.cast(y, keys.dtype)
    return Outputs(y, tf.cast(idx, call.options.out_idx), None, count)


def _group_by_row(call: Call) -> Outputs:
    """Groups the pairs of row and key, whose groups come row by row."""
    x, splits = call.x, call.row_splits
    # In int32, or the TFLite of TensorFlow 2.16 cannot return an empty idx.
    idx_shape = tf.shape(x)[: 2 if splits is None else 1]
    if splits is None:
        shape = tf.shape(x, tf.int64)
        splits = tf.range(shape[0] + 1) * shape[1]
        x = merge_dimensions(x, 2)
    keys = Slicing(x, 0).to_rows(x)
    rows = tf.ragged.row_splits_to_segment_ids(splits, out_type=tf.int64)
    encoded = codes.encode(keys, call.options.equal_nan)
    pairs = tf.concat([rows[:, None], encoded], 1)
    idx = numbering.number_groups(pairs, call.options.sorted)
    outputs = describe(call._replace(wants=call.wants._replace(indices=True)), idx)
    lengths = _count(tf.gather(rows, outputs.indices), tf.size(splits) - 1)
    y_splits = tf.pad(tf.cumsum(lengths), [[1, 0]])
    return outputs._replace(
        y=gather_densely(x, outputs.indices),
        idx=tf.reshape(
            tf.cast(idx - tf.gather(y_splits, rows), call.options.out_idx), idx_shape
        ),
        y_splits=tf.cast(y_splits, splits.dtype),
    )


def _count(idx: tf.Tensor, groups: tf.Tensor) -> tf.Tensor:
    return tf.math.unsorted_segment_sum(tf.ones_like(idx, tf.int32), idx, groups)


def describe(call: Call, idx: tf.Tensor, trims: bool = True) -> Outputs:
    """In place of `y`, returns the positions that `values.take` needs.

    Unless it `trims` them, results without a `size` have an entry for each key.
    """
    options = call.options
    key_count = tf.size(idx)
    room = key_count if options.size is None else tf.maximum(key_count, options.size)
    first = tf.math.unsorted_segment_min(tf.range(key_count), idx, room)

    groups = count_of(idx)

    def results(by_id: tf.Tensor) -> tf.Tensor:
        if options.size is not None:
            by_id = by_id[: options.size]
        elif trims:
            by_id = _front(by_id, groups)
        return tf.cast(by_id, options.out_idx)

    return Outputs(
        results(tf.minimum(first, key_count)),
        tf.cast(idx, options.out_idx),
        results(tf.where(first < key_count, first, 0)) if call.wants.indices else None,
        results(_count(idx, room)) if call.wants.count else None,
    )


def count_of(idx: tf.Tensor) -> tf.Tensor:
    return tf.maximum(tf.reduce_max(idx), -1) + 1


def _front(vector: tf.Tensor, length: tf.Tensor) -> tf.Tensor:
    """Returns `vector[:length]`, on which TFLite and XLA both fail at times."""
    return tf.gather(vector, tf.where(tf.range(tf.size(vector)) < length)[:, 0])
