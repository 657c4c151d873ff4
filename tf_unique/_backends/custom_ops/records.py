"""Calls the ops on records, which run on a CPU alone."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import tensorflow as tf

from tf_unique._backends.custom_ops.execution import Op
from tf_unique._calls.arguments import Columns
from tf_unique._calls.call import Call
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs
from tf_unique._calls.text import Text
from tf_unique._compose import sequences
from tf_unique._tensors import derivatives
from tf_unique._tensors.runs import runs_of

_UNIQUE = Op("UniqueRecords", "unique_records")
_INDEX_OF = Op("IndexOfRecords", "index_of_records")
_TAKE_TEXT = Op("TakeText", "take_text")


def _strings_of(text: Text, rows: tf.Tensor | None = None) -> tf.Tensor:
    with tf.device("CPU:0"):
        rows = tf.range(text.shape[0], dtype=tf.int64) if rows is None else rows
        if text.codes is not None:
            rows = tf.gather(tf.cast(text.codes, tf.int64), rows)
        return _TAKE_TEXT(text.bytes, text.splits, tf.cast(rows, tf.int64))


tf.register_tensor_conversion_function(Text, lambda text, **_: _strings_of(text))


def unique(call: Call) -> tuple[Outputs, tf.Tensor]:
    """Returns the outputs, and whether each record is a repeat."""
    inputs, ragged = _inputs(call.x.values())
    dense_y, idx, indices, count, is_repeat = _UNIQUE(
        inputs,
        name=call.name,
        out_idx=call.options.out_idx,
        equal_nan=call.options.equal_nan,
        with_y=call.wants.y,
        with_count=call.wants.count,
        ragged=ragged,
    )
    from_op = iter(dense_y)

    def y_of(column: Any) -> Any:
        if isinstance(column, tf.RaggedTensor):
            return sequences.take(column, indices)
        if not isinstance(column, Text):
            return next(from_op)
        if column.codes is not None:
            next(from_op)
        return _strings_of(column, indices)

    y = {name: y_of(column) for name, column in call.x.items() if call.wants.y}
    return Outputs(y, idx, indices, count), is_repeat


def index_of(x: Columns, keys: Columns, options: Options) -> tf.Tensor:
    (asked, ragged), (known, _) = (
        _inputs(derivatives.without(side[name]) for name in x) for side in (x, keys)
    )
    attributes = {"out_idx": options.out_idx, "equal_nan": options.equal_nan}
    return _INDEX_OF(asked, known, ragged=ragged, **attributes)


def _inputs(columns: Iterable[Any]) -> tuple[list[tf.Tensor], int]:
    """Returns the op's list of tensors, dense ones first, and its number of runs."""
    dense: list[tf.Tensor] = []
    runs: list[tuple[tf.Tensor, tf.Tensor]] = []
    for column in columns:
        if isinstance(column, tf.RaggedTensor):
            runs += runs_of(_with_inner_checks(derivatives.without(column)))
        elif not isinstance(column, Text):
            dense.append(column)
        elif column.codes is None:
            runs.append((column.bytes, column.splits))
        else:
            dense.append(column.codes)
    return [*dense, *(tensor for pair in runs for tensor in pair)], len(runs)


def _with_inner_checks(rows: tf.RaggedTensor) -> tf.RaggedTensor:
    """The op sees only where each outermost row starts."""
    if rows.shape.rank == 2:
        return rows
    return tf.RaggedTensor.from_nested_row_splits(
        rows.flat_values, rows.nested_row_splits
    )
