"""The unique functions. Each describes one call, and picks from its outputs.

`**locals()` hands on a function's arguments by name, so it comes before any other
local variable.
"""

from __future__ import annotations

import tensorflow as tf

from tf_unique import _arguments, _call, _ops, _replicas, _route, _rows
from tf_unique._arguments import Algorithm, Axis, TensorLike
from tf_unique._call import COUNT, IDX, Scope, Wants
from tf_unique._results import Unique, UniqueAll, UniquePerRow, UniqueWithCounts
from tf_unique._tracing import without_autograph


@without_autograph
def unique(
    x: TensorLike,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> Unique:
    """Finds the distinct elements of a vector, as `tf.unique` does.

    >>> y, idx = tf_unique.unique([7, 5, 7, 9])
    >>> y.numpy().tolist(), idx.numpy().tolist()
    ([7, 5, 9], [0, 1, 0, 2])

    Args:
      x: A 1-D tensor of bools, integers, floats, complex numbers or strings.
      out_idx: `tf.int32` or `tf.int64`, the dtype of all indices and counts.
      name: A name for the op.
      sorted: Whether the results ascend, with NaN last. By default they come in
        the order of their first occurrences.
      equal_nan: Whether all NaNs are equal. By default a NaN equals nothing.
      size: If set, the results are cut or padded to this length, and have static
        shapes. `idx` still holds the true places, so `idx >= size` shows a cut.
      fill_value: The scalar that pads `y`; by default zero, false or `""`.
      algorithm: `"auto"`, `"hash"` or `"sort"`. It never changes the result.

    Returns:
      `y`, the distinct elements, and `idx`, each element's place in `y`.

    Raises:
      TypeError, ValueError: For a wrong dtype or option.
      tf.errors.InvalidArgumentError: For a wrong rank or axis. While tracing,
        this is a `ValueError`.
    """
    if _route.is_eager_on_kernels() and _arguments.are_defaults(
        out_idx, sorted, equal_nan, size, fill_value, algorithm
    ):
        return _ops.run_with_defaults(_arguments.tensor(x, "x"), name)
    outputs = _route.run(_call.on_vector(IDX, **locals()))
    return Unique(outputs.y, outputs.idx)


@without_autograph
def unique_with_counts(
    x: TensorLike,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> UniqueWithCounts:
    """As `unique`, and also counts each distinct element. Padding counts 0.

    >>> tf_unique.unique_with_counts([7, 5, 7], size=3).count.numpy().tolist()
    [2, 1, 0]
    """
    outputs = _route.run(_call.on_vector(COUNT, **locals()))
    return UniqueWithCounts(outputs.y, outputs.idx, outputs.count)


@without_autograph
def unique_v2(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> Unique:
    """Finds the distinct slices or elements of a tensor of any rank.

    >>> y, idx = tf_unique.unique_v2([[1, 0, 0], [2, 0, 0]], axis=1)
    >>> y.numpy().tolist(), idx.numpy().tolist()
    ([[1, 0], [2, 0]], [0, 1, 1])

    Args:
      x: A tensor. With `axis=None` it may be ragged, and `idx` is then too.
      axis: The keys are the slices along this axis: an int, a list of one, or an
        int32 or int64 tensor. With `None` they are the elements of `x`, and with
        `[]` those of a 1-D `x`. The other arguments are as for `unique`.

    Returns:
      `y`, which is `x` with only the distinct slices, and `idx`, each slice's
      place in it. With `axis=None`, `y` is a vector and `idx` is shaped like `x`.
    """
    outputs = _route.run(_call.on_axis(Scope.ALL, IDX, **locals()))
    return Unique(outputs.y, outputs.idx)


@without_autograph
def unique_with_counts_v2(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> UniqueWithCounts:
    """As `unique_v2`, and also counts each distinct key.

    >>> edges = [[0, 1], [1, 2], [0, 1]]
    >>> tf_unique.unique_with_counts_v2(edges, axis=0).count.numpy().tolist()
    [2, 1]
    """
    outputs = _route.run(_call.on_axis(Scope.ALL, COUNT, **locals()))
    return UniqueWithCounts(outputs.y, outputs.idx, outputs.count)


@without_autograph
def unique_all(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> UniqueAll:
    """As `unique_v2`, with every output under NumPy's names.

    >>> [t.numpy().tolist() for t in tf_unique.unique_all([2, 1, 1], sorted=True)]
    [[1, 2], [1, 0], [1, 0, 0], [2, 1]]

    Returns:
      `values`; `indices`, the position of each value's first occurrence;
      `inverse_indices`, each key's place in `values`; and `counts`.
    """
    call = _call.on_axis(Scope.ALL, Wants(indices=True, count=True), **locals())
    outputs = _route.run(call)
    return UniqueAll(outputs.y, outputs.indices, outputs.idx, outputs.count)


@without_autograph
def unique_values(
    x: TensorLike,
    axis: Axis = None,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> tf.Tensor:
    """Returns only the `y` of `unique_v2`, and spends nothing on `idx`.

    >>> tf_unique.unique_values([[3, 1], [1, 2]], sorted=True).numpy().tolist()
    [1, 2, 3]
    """
    return _route.run(_call.on_axis(Scope.ALL, Wants(idx=False), **locals())).y


@without_autograph
def unique_consecutive(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    equal_nan: bool = False,
) -> UniqueWithCounts:
    """As `unique_with_counts_v2`, but merges only equal neighbours.

    >>> y, idx, count = tf_unique.unique_consecutive([1, 1, 2, 1])
    >>> y.numpy().tolist(), count.numpy().tolist()
    ([1, 2, 1], [2, 1, 1])
    """
    outputs = _route.run(_call.on_axis(Scope.NEIGHBOURS, COUNT, **locals()))
    return UniqueWithCounts(outputs.y, outputs.idx, outputs.count)


@without_autograph
def unique_per_row(
    x: TensorLike | tf.RaggedTensor,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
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
    return _rows.run(**locals())


@without_autograph
def unique_across_replicas(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool = False,
) -> UniqueWithCounts:
    """As `unique_with_counts_v2`, over the keys of all replicas.

    Every replica calls it inside `strategy.run`, with any number of keys. Only
    distinct keys and their counts are sent. It has no gradient. Outside
    `strategy.run` it acts as one replica.

    >>> tf_unique.unique_across_replicas([7, 5, 7]).count.numpy().tolist()
    [2, 1]

    Returns:
      The `y` and `count` of all replicas' keys, joined in replica order, and the
      `idx` of this replica's keys.
    """
    _route.refuse_in_xla("unique_across_replicas")
    call = _call.on_axis(Scope.ALL, COUNT, **locals())
    with tf.name_scope(name or "unique_across_replicas"):
        y, idx, count = _replicas.run(call._replace(name=None, ragged_x=None))
    return UniqueWithCounts(y, call.in_form_of_x(idx), count)
