"""Rows of any length as vectors of values and their splits, as the CPU's ops take them.

[[[1], [2, 3]], [[4]]]  ->  lengths 1 2 | 1   and   values 1 2 3 | 4
"""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import tensorflow as tf


def fully_ragged(rows: Any) -> Any:
    """Makes all inner dimensions ragged, so that rows of any shapes can be compared."""
    if rows.shape.rank == 1:
        return rows
    rows = tf.RaggedTensor.from_tensor(rows) if isinstance(rows, tf.Tensor) else rows
    values, splits = fully_ragged(rows.values), tf.cast(rows.row_splits, tf.int64)
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)


def runs_of(rows: Any) -> Iterator[tuple[tf.Tensor, tf.Tensor]]:
    """Yields the lengths on each inner level, and last the elements, split by row."""
    rows = fully_ragged(rows)
    values, splits = rows.values, rows.row_splits
    while values.shape.rank > 1:
        yield values.row_lengths(), splits
        values, splits = values.values, tf.gather(values.row_splits, splits)
    yield values, splits
