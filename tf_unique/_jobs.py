"""Unique together with the step that usually follows it."""

from __future__ import annotations

from typing import Any, TypeVar

import tensorflow as tf

from tf_unique import _call, _data, _route
from tf_unique._arguments import Algorithm, Axis, TensorLike
from tf_unique._call import COUNT, Scope
from tf_unique._results import UniqueGroups, UniqueReduce
from tf_unique._tracing import without_autograph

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
    equal_nan: bool = False,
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
    options = _without(locals(), "data", "reduction", "name")
    with tf.name_scope(name or "unique_reduce"):
        call = _call.on_axis(Scope.ALL, COUNT, name=None, **options)
        reduce_all = _data.checked(data, reduction, call.ragged_x)
        y, idx, _, count, _ = _route.run(call._replace(ragged_x=None))
        return UniqueReduce(y, call.in_form_of_x(idx), count, reduce_all(idx, count))


@without_autograph
def unique_groups(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
) -> UniqueGroups:
    """As `unique_v2`, and also lists where each distinct key occurs.

    >>> tf_unique.unique_groups([7, 5, 7, 7]).positions
    <tf.RaggedTensor [[0, 2, 3], [1]]>

    Returns:
      `y`, `idx` and `positions`, whose row g holds the positions of group g's keys
      in ascending order. With `axis=None` they count through the flattened `x`.
    """
    options = _without(locals(), "name")
    _route.refuse_in_xla("unique_groups, whose result is ragged")
    with tf.name_scope(name or "unique_groups"):
        call = _call.on_axis(Scope.ALL, COUNT, name=None, **options)
        y, idx, _, count, _ = _route.run(call._replace(ragged_x=None))
        return UniqueGroups(y, call.in_form_of_x(idx), _route.positions(idx, count))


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


def _without(arguments: dict[str, Any], *names: str) -> dict[str, Any]:
    return {name: value for name, value in arguments.items() if name not in names}
