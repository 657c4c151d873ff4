"""Rows of any length as vectors of values and their splits, as the CPU's ops take them.

[[[1], [2, 3]], [[4]]]  ->  lengths 1 2 | 1   and   values 1 2 3 | 4
"""

from __future__ import annotations

from collections.abc import Iterator

import tensorflow as tf


def runs_of(rows: tf.Tensor | tf.RaggedTensor) -> Iterator[tuple[tf.Tensor, tf.Tensor]]:
    """Yields the lengths on each inner level, and last the elements, split by row."""
    splits = None
    while rows.shape.rank > 1:
        if isinstance(rows, tf.Tensor):
            rows = tf.RaggedTensor.from_tensor(rows)
        if splits is None:
            splits = rows.row_splits
        else:
            yield rows.row_lengths(), splits
            splits = tf.gather(rows.row_splits, splits)
        rows = rows.values
    yield rows, splits
