"""A column of text, still in Arrow's buffers."""

from __future__ import annotations

import dataclasses
from typing import Any

import tensorflow as tf


@dataclasses.dataclass(frozen=True)
class Text:
    """Making strings takes longer than a dedup, so they are made only for results.

    It exists in eager calls alone. `bytes` may be unaligned, which stock ops refuse.
    The backend of custom ops registers its conversion to a tensor.
    """

    bytes: tf.Tensor
    splits: tf.Tensor
    codes: tf.Tensor | None = None  # For a category column: each row's string.

    dtype = tf.string

    @property
    def shape(self) -> tf.TensorShape:
        rows = len(self.splits) - 1 if self.codes is None else len(self.codes)
        return tf.TensorShape([rows])


def as_strings(column: Any) -> Any:
    """Leaves anything but `Text` as it is."""
    return tf.convert_to_tensor(column) if isinstance(column, Text) else column
