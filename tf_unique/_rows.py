"""Brings any `unique_per_row` down to one list of rows, and its results back up."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique import _arguments, _lowering, _route
from tf_unique._arguments import Options
from tf_unique._call import Call, Layout, Scope, Wants
from tf_unique._results import Outputs, UniquePerRow
from tf_unique._slices import gather_or_fill, merge_dimensions
from tf_unique._tracing import is_in_xla


def run(x: Any, axis: Any, name: str | None, **given: Any) -> UniquePerRow:
    """Takes the arguments of `unique_per_row`."""
    is_ragged = isinstance(x, tf.RaggedTensor)
    flat = _arguments.tensor(x.flat_values if is_ragged else x, "x")
    options = _arguments.options(flat, **given)
    if is_in_xla() and (
        is_ragged or options.size is None or not _route.xla_calls_kernels()
    ):
        _route.refuse_in_xla(
            "unique_per_row, but for a dense x with size, after accelerate_xla()"
        )
    if is_ragged:
        return _of_ragged(
            x,
            _innermost_ragged(x) if axis is None else _resolve(axis, x),
            options,
            name,
        )
    if axis is None:
        return _of_rows(flat, None, Layout.ELEMENTS, options, name)
    return _of_dense(flat, _resolve(axis, flat), options, name)


def _innermost_ragged(x: tf.RaggedTensor) -> int:
    levels = [x]
    while isinstance(levels[-1].values, tf.RaggedTensor):
        levels.append(levels[-1].values)
    ragged = [i for i, rows in enumerate(levels, 1) if rows.uniform_row_length is None]
    return max(ragged, default=x.ragged_rank)


def _resolve(given: Any, x: tf.Tensor | tf.RaggedTensor) -> int:
    """The form of the results depends on the axis, so tracing must know it."""
    value = _arguments.axis(given)
    value = value if isinstance(value, int) else tf.get_static_value(value)
    if value is None:
        raise TypeError(f"axis must be a constant for unique_per_row, but is {given!r}")
    rank = x.shape.rank
    if np.size(value) == 1 and np.ndim(value) <= 1:
        axis = int(np.sum(value))
        axis += rank if axis < 0 and rank is not None else 0
        if axis >= 1 and (rank is None or axis < rank):
            return axis
    raise _arguments.shape_error(
        f"axis must be one axis of x after the first, but is {value} for x of rank "
        f"{'unknown' if rank is None else rank}"
    )


def _of_ragged(
    x: tf.RaggedTensor, axis: int, options: Options, name: str | None
) -> UniquePerRow:
    if axis == 1:
        keys = _without_uniform_splits(x.values)
        return _of_rows(keys, x, Layout.SLICES, options, name)
    if isinstance(x.values, tf.RaggedTensor):
        inner = _of_ragged(x.values, axis - 1, options, name)
    else:
        inner = _of_dense(x.values, axis - 1, options, name)
    dtype = x.row_splits.dtype
    return UniquePerRow(
        *(x.with_values(_with_splits_of(part, dtype)) for part in inner)
    )


def _with_splits_of(x: Any, dtype: tf.DType) -> Any:
    return x.with_row_splits_dtype(dtype) if isinstance(x, tf.RaggedTensor) else x


def _without_uniform_splits(keys: tf.Tensor | tf.RaggedTensor) -> tf.Tensor:
    if not isinstance(keys, tf.RaggedTensor):
        return keys
    if keys.uniform_row_length is None:
        raise _arguments.shape_error(
            "axis must leave keys that are dense, but x is ragged after it"
        )
    values = _without_uniform_splits(keys.values)
    front = tf.cast([keys.nrows(), keys.uniform_row_length], tf.int64)
    dense = tf.reshape(values, tf.concat([front, tf.shape(values, tf.int64)[1:]], 0))
    dense.set_shape(keys.shape)
    return dense


def _of_dense(
    x: tf.Tensor, axis: int, options: Options, name: str | None
) -> UniquePerRow:
    inner = _of_rows(merge_dimensions(x, axis), None, Layout.SLICES, options, name)
    if axis == 1:
        return inner
    front = tf.shape(x, tf.int32 if is_in_xla() else tf.int64)[:axis]

    def restore(rows: Any) -> Any:
        if isinstance(rows, tf.RaggedTensor):
            for i in range(axis - 1, 0, -1):
                length = front[i] if x.shape[i] is None else x.shape[i]
                rows = tf.RaggedTensor.from_uniform_row_length(
                    rows, length, tf.reduce_prod(front[:i]), validate=False
                )
            return rows
        back = tf.shape(rows, front.dtype)[1:]
        dense = tf.reshape(rows, tf.concat([front, back], 0))
        dense.set_shape(x.shape[:axis] + rows.shape[1:])
        return dense

    return UniquePerRow(*map(restore, inner))


def _of_rows(
    x: tf.Tensor,
    rows: tf.RaggedTensor | None,
    layout: Layout,
    options: Options,
    name: str | None,
) -> UniquePerRow:
    """`x` holds the values of `rows`, or else its first dimension is the rows."""
    call = Call(
        *(Scope.ROWS, layout, x, options._replace(size=None, fill_value=None)),
        Wants(indices=options.size is not None, count=True),
        name,
        row_splits=None if rows is None else rows.row_splits,
    )
    outputs = _route.run(call)
    idx = outputs.idx if rows is None else rows.with_values(outputs.idx)
    if options.size is None:
        y = tf.RaggedTensor.from_row_splits(outputs.y, outputs.y_splits, validate=False)
        return UniquePerRow(y, idx, y.with_values(outputs.count))
    keys = merge_dimensions(x, 2) if rows is None else x
    y, count = _cut_or_pad(keys, outputs, options)
    return UniquePerRow(y, idx, count)


def _cut_or_pad(
    keys: tf.Tensor, outputs: Outputs, options: Options
) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns `y` and `count`. It copies from `keys`, whose length XLA knows."""
    splits = tf.cast(outputs.y_splits, tf.int32)
    starts, lengths = splits[:-1, None], (splits[1:] - splits[:-1])[:, None]
    columns = tf.range(options.size)
    results = tf.where(columns < lengths, starts + columns, tf.size(outputs.count))
    results.set_shape([None, options.size])

    index_type = options.out_idx
    key_count = tf.cast(tf.shape(keys)[0], index_type)
    fill = (
        tf.zeros([], keys.dtype) if options.fill_value is None else options.fill_value
    )
    first = gather_or_fill(outputs.indices, results, key_count)
    count = gather_or_fill(outputs.count, results, tf.zeros([], index_type))
    return _lowering.take_rows(keys, first, fill), count
