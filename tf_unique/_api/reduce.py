"""Unique, with data reduced over each group."""

from __future__ import annotations

import functools
from typing import Any, TypeVar

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls import reductions
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.call import COUNT, on_axis
from tf_unique._calls.options import Algorithm, Options
from tf_unique._calls.results import UniqueReduce
from tf_unique._process.tracing import name_scope, without_autograph

_Sparse = TypeVar("_Sparse", tf.IndexedSlices, tf.SparseTensor)


@without_autograph
def unique_reduce(
    x: TensorLike,
    data: Any,
    reduction: Any = "sum",
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> UniqueReduce:
    """As `unique_with_counts_v2`, and also reduces `data` over each group.

    >>> tf_unique.unique_reduce([7, 5, 7], [1.0, 2.0, 4.0]).reduced.numpy().tolist()
    [5.0, 2.0]

    Args:
      x: The keys.
      data: A tensor, or a tuple or dict of them, whose leading dimensions are those
        of `idx`. For a ragged `x` it is ragged, with the same rows.
      reduction: `"sum"`, `"mean"`, `"min"`, `"max"`, `"first"` or `"last"`, or a
        structure of these names like that of `data`. The other arguments are as for
        `unique_v2`.

    Returns:
      `y`, `idx`, `count` and `reduced`, which has the structure of `data` and a row
      for each group. With `size`, its padding is zero, false or `""`.
    """
    options = Options(out_idx, sorted, equal_nan, size, fill_value, algorithm)
    with name_scope(name or "unique_reduce"):
        call = on_axis(x, axis, options, COUNT)
        reduce_each = reductions.checked(data, reduction, call.ragged_x)
        y, idx, _, count, _ = choice.run(call)
        reduced = reduce_each(
            functools.partial(choice.backend().reduce, idx=idx, count=count)
        )
        return UniqueReduce(y, call.in_form_of_x(idx), count, reduced)


@without_autograph
def sum_duplicates(sparse: _Sparse, name: str | None = None) -> _Sparse:
    """Returns `sparse` with each index once, and the values of its repeats summed.

    >>> merged = tf_unique.sum_duplicates(tf.IndexedSlices([1.0, 2.0, 5.0], [3, 3, 1]))
    >>> merged.indices.numpy().tolist(), merged.values.numpy().tolist()
    ([3, 1], [3.0, 5.0])

    Args:
      sparse: `IndexedSlices`, which come back in the order of first occurrence, or
        a `SparseTensor`, which comes back in row-major order.
      name: A name for the ops.
    """
    name = name or "sum_duplicates"
    if isinstance(sparse, tf.IndexedSlices):
        merged = unique_reduce(sparse.indices, sparse.values, name=name)
        return tf.IndexedSlices(merged.reduced, merged.y, sparse.dense_shape)
    if isinstance(sparse, tf.SparseTensor):
        merged = unique_reduce(
            sparse.indices, sparse.values, "sum", 0, name=name, sorted=True
        )
        result = tf.SparseTensor(merged.y, merged.reduced, sparse.dense_shape)
        result.set_shape(sparse.shape)
        return result
    raise TypeError(
        "sparse must be an IndexedSlices or a SparseTensor, but is a "
        f"{type(sparse).__name__}"
    )
