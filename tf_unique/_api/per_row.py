"""Unique within each row."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls import arguments, conversion, tables
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.call import axis_of_rows
from tf_unique._calls.options import Options
from tf_unique._calls.results import UniquePerRow
from tf_unique._process.tracing import without_autograph


@without_autograph
def unique_per_row(
    x: TensorLike | tf.RaggedTensor,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
    axis: Axis = None,
    size: int | None = None,
    fill_value: TensorLike | None = None,
) -> UniquePerRow:
    """Finds the distinct keys of each row of a dense or ragged tensor.

    >>> tf_unique.unique_per_row([[1, 1, 2], [3, 3, 3]]).y
    <tf.RaggedTensor [[1, 2], [3]]>
    >>> tf_unique.unique_per_row([[1, 1, 2], [3, 3, 3]], size=2).y.numpy().tolist()
    [[1, 2], [3, 0]]

    Args:
      x: A tensor of rank 2 or more.
      axis: A constant. The dimensions before it are the rows, and the keys are the
        slices along it. By default it is the innermost ragged dimension, or 1 for
        a matrix.
      size: If set, each row is cut or padded to this length. The other arguments
        are as for `unique`.

    Returns:
      `y` and `count`, which are ragged at `axis` unless there is a `size`, and
      `idx`, which has the form of `x` up to `axis` and counts from 0 in each row.
      Row splits keep the dtype of those of `x`, and are int64 for a dense `x`.
    """
    is_tabular = tables.is_column(x)
    flat, ragged = arguments.keys(conversion.from_column(x, "x"), None)
    x = flat if ragged is None else ragged
    options = Options(out_idx, sorted, equal_nan, size, fill_value)
    options = options.checked(flat, is_tabular)
    return choice.backend().per_row(x, axis_of_rows(axis, x), options, name)
