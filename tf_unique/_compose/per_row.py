"""Unique within each row. It reshapes any input to one list of rows, and back."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_unique._calls import arguments
from tf_unique._calls.call import Call, Layout, Run, Scope, Wants
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs, UniquePerRow
from tf_unique._tensors import placement
from tf_unique._tensors.axes import merge_dimensions
from tf_unique._tensors.gathers import gather_or_fill, take_rows

_OfRows = Callable[[tf.Tensor, Any, Layout], UniquePerRow]


def of_any(
    run: Run, x: Any, axis: int | None, options: Options, name: str | None
) -> UniquePerRow:
    of_rows = functools.partial(_of_rows, run, options, name)
    if isinstance(x, tf.RaggedTensor):
        return _of_ragged(of_rows, x, axis or _innermost_ragged(x))
    return (
        of_rows(x, None, Layout.ELEMENTS)
        if axis is None
        else _of_dense(of_rows, x, axis)
    )


def _innermost_ragged(x: tf.RaggedTensor) -> int:
    levels = [x]
    while isinstance(levels[-1].values, tf.RaggedTensor):
        levels.append(levels[-1].values)
    ragged = [i for i, rows in enumerate(levels, 1) if rows.uniform_row_length is None]
    return max(ragged, default=x.ragged_rank)


def _of_ragged(of_rows: _OfRows, x: tf.RaggedTensor, axis: int) -> UniquePerRow:
    if axis == 1:
        keys = _without_uniform_splits(x.values)
        return of_rows(keys, x, Layout.SLICES)
    if isinstance(x.values, tf.RaggedTensor):
        inner = _of_ragged(of_rows, x.values, axis - 1)
    else:
        inner = _of_dense(of_rows, x.values, axis - 1)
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
        raise arguments.shape_error(
            "axis must leave keys that are dense, but x is ragged after it"
        )
    values = _without_uniform_splits(keys.values)
    front = tf.cast([keys.nrows(), keys.uniform_row_length], tf.int64)
    back = placement.shape_of(values, tf.int64)[1:]
    dense = placement.reshape(values, tf.concat([front, back], 0))
    dense.set_shape(keys.shape)
    return dense


def _of_dense(of_rows: _OfRows, x: tf.Tensor, axis: int) -> UniquePerRow:
    inner = of_rows(merge_dimensions(x, axis), None, Layout.SLICES)
    if axis == 1:
        return inner
    front = placement.shape_of(x, tf.int64)[:axis]

    def restore(rows: Any) -> Any:
        if isinstance(rows, tf.RaggedTensor):
            for i in range(axis - 1, 0, -1):
                length = front[i] if x.shape[i] is None else x.shape[i]
                rows = tf.RaggedTensor.from_uniform_row_length(
                    rows, length, tf.reduce_prod(front[:i]), validate=False
                )
            return rows
        back = placement.shape_of(rows, front.dtype)[1:]
        dense = placement.reshape(rows, tf.concat([front, back], 0))
        dense.set_shape(x.shape[:axis] + rows.shape[1:])
        return dense

    return UniquePerRow(*map(restore, inner))


def _of_rows(
    run: Run,
    options: Options,
    name: str | None,
    x: tf.Tensor,
    rows: tf.RaggedTensor | None,
    layout: Layout,
) -> UniquePerRow:
    """`x` holds the values of `rows`, or else its first dimension is the rows."""
    call = Call(
        *(Scope.ROWS, layout, x, options._replace(size=None, fill_value=None)),
        Wants(indices=options.size is not None, count=True),
        name,
        row_splits=None if rows is None else rows.row_splits,
    )
    outputs = run(call)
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
    """Returns `y` and `count`."""
    indices, count = outputs.indices, outputs.count
    splits = placement.comparable(outputs.y_splits)
    starts, lengths = splits[:-1, None], (splits[1:] - splits[:-1])[:, None]
    columns = tf.range(options.size, dtype=tf.int64)
    spare = tf.cast(placement.shape_of(count)[0], tf.int64)
    results = tf.where(columns < lengths, starts + columns, spare)
    results.set_shape([None, options.size])

    key_count = tf.cast(placement.shape_of(keys)[0], tf.int64)
    fill = (
        tf.zeros([], keys.dtype) if options.fill_value is None else options.fill_value
    )
    first = gather_or_fill(placement.comparable(indices), results, key_count)
    count = gather_or_fill(count, results, tf.zeros([], options.out_idx))
    return take_rows(keys, first, fill), count
