"""Numbers and copies the rows of a ragged tensor, by calls on plain ones."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique._calls.call import Call, Layout, Run, Scope
from tf_unique._calls.options import Options
from tf_unique._tensors.gathers import take_rows

_DIGITS = 10  # Of an int32.


def ids_by_strings(run: Run, rows: Any, options: Options) -> tf.Tensor:
    """A row becomes the ids of its entries, in digits, and those sort as lists do."""
    if isinstance(rows, tf.RaggedTensor):
        ids = ids_by_strings(run, rows.values, options)
        splits = tf.RaggedTensor.from_row_splits(ids, rows.row_splits).row_splits
        splits = tf.cast(splits, tf.int64) * _DIGITS
        digits = tf.strings.reduce_join(tf.as_string(ids, width=_DIGITS, fill="0"))
        rows = tf.strings.substr(digits, splits[:-1], splits[1:] - splits[:-1])
    return run(Call(Scope.ALL, Layout.SLICES, rows, options, axis=0)).idx


def take(x: Any, places: tf.Tensor, is_kept: tf.Tensor | None = None) -> Any:
    """Returns the rows at `places`, or empty ones where they are not kept.

    Unlike `tf.gather`, it has a dense gradient, and keeps every bit.
    """
    if not isinstance(x, tf.RaggedTensor):
        return take_rows(x, places, None)
    step = 1 if is_kept is None else tf.cast(is_kept, places.dtype)
    starts, ends = (
        tf.gather(x.row_splits, places),
        tf.gather(x.row_splits, places + step),
    )
    inner = tf.ragged.range(starts, ends, row_splits_dtype=x.row_splits.dtype)
    values = take(x.values, inner.values)
    if x.uniform_row_length is not None and is_kept is None:
        return tf.RaggedTensor.from_uniform_row_length(
            values, x.uniform_row_length, inner.nrows(), validate=False
        )
    return inner.with_values(values)
