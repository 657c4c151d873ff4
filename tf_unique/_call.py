"""One checked call, as the kernels and the lowering both take it."""

from __future__ import annotations

import enum
from typing import NamedTuple

import tensorflow as tf

from tf_unique._arguments import Options


class Keys(enum.Enum):
    """What the keys of `x` are."""

    VECTOR = enum.auto()  # The elements of a vector.
    ELEMENTS = enum.auto()  # The elements of any tensor.
    SLICES = enum.auto()  # The slices along an axis.
    ROWS = enum.auto()  # The elements of each row, alone.


class Call(NamedTuple):
    keys: Keys
    x: tf.Tensor
    options: Options
    axis: int | tf.Tensor | None = None  # For Keys.SLICES.
    row_splits: tf.Tensor | None = None  # For Keys.ROWS, unless x is a matrix.
    consecutive: bool = False
    with_idx: bool = True
    with_indices: bool = False
    with_count: bool = False
