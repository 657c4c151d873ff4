"""A column of text that still lies where Arrow put it."""

from __future__ import annotations

import dataclasses
from typing import Any

import tensorflow as tf

from tf_unique._process.libraries import MAIN


@dataclasses.dataclass(frozen=True)
class Text:
    """Making strings takes longer than a dedup, so they are made only for results.

    It exists in eager calls alone. `bytes` may be unaligned, which stock ops refuse.
    """

    bytes: tf.Tensor
    splits: tf.Tensor
    codes: tf.Tensor | None = None  # Of a category column, whose runs are distinct.

    dtype = tf.string

    @property
    def shape(self) -> tf.TensorShape:
        rows = len(self.splits) - 1 if self.codes is None else len(self.codes)
        return tf.TensorShape([rows])

    def strings(self, rows: tf.Tensor | None = None) -> tf.Tensor:
        """Returns those in `rows`, or all."""
        with tf.device("CPU:0"):
            if rows is None:
                rows = tf.range(self.shape[0], dtype=tf.int64)
            if self.codes is not None:
                rows = tf.gather(tf.cast(self.codes, tf.int64), rows)
            return MAIN.ops.tf_unique_take_text(
                self.bytes, self.splits, tf.cast(rows, tf.int64)
            )


def as_strings(column: Any) -> Any:
    """Leaves anything but `Text` as it is."""
    return column.strings() if isinstance(column, Text) else column
