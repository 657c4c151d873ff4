"""The plain unique functions. Each describes one call, and picks from its outputs."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends.choice import check_and_run, run
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.call import COUNT, IDX, Scope, Wants, on_axis, on_vector
from tf_unique._calls.options import Algorithm, Options
from tf_unique._calls.results import Unique, UniqueAll, UniqueWithCounts
from tf_unique._process.tracing import without_autograph

_ALL = Wants(indices=True, count=True)
_VALUES = Wants(idx=False)


@without_autograph
def unique(
    x: TensorLike,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> Unique:
    """Finds the distinct elements of a vector, as `tf.unique` does.

    >>> y, idx = tf_unique.unique([7, 5, 7, 9])
    >>> y.numpy().tolist(), idx.numpy().tolist()
    ([7, 5, 9], [0, 1, 0, 2])

    Args:
      x: A 1-D tensor of bools, integers, floats, complex numbers or strings. Or a
        dict of columns, whose rows are the keys; `y` and `fill_value` are then dicts.
      out_idx: `tf.int32` or `tf.int64`, the dtype of all indices and counts.
      name: A name for the op.
      sorted: Whether the results ascend, with NaN last. By default they come in
        the order of their first occurrences.
      equal_nan: Whether all NaNs are equal. By default a NaN equals nothing, unless
        the keys come from a table or its column, where it is a missing value.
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
    options = Options(out_idx, sorted, equal_nan, size, fill_value, algorithm)
    y, idx, *_ = check_and_run(on_vector, x, None, options, IDX, name)
    return Unique(y, idx)


@without_autograph
def unique_with_counts(
    x: TensorLike,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> UniqueWithCounts:
    """As `unique`, and also counts each distinct element. Padding counts 0.

    >>> tf_unique.unique_with_counts([7, 5, 7], size=3).count.numpy().tolist()
    [2, 1, 0]
    """
    options = Options(out_idx, sorted, equal_nan, size, fill_value, algorithm)
    y, idx, _, count, *_ = check_and_run(on_vector, x, None, options, COUNT, name)
    return UniqueWithCounts(y, idx, count)


@without_autograph
def unique_v2(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> Unique:
    """Finds the distinct slices or elements of a tensor of any rank.

    >>> y, idx = tf_unique.unique_v2([[1, 0, 0], [2, 0, 0]], axis=1)
    >>> y.numpy().tolist(), idx.numpy().tolist()
    ([[1, 0], [2, 0]], [0, 1, 1])

    Args:
      x: A tensor. With `axis=None` it may be ragged, and `idx` is then too. It
        may also be a dict of columns, as for `unique`, with `axis` `None` or 0.
      axis: The keys are the slices along this axis: an int, a list of one, or an
        int32 or int64 tensor. With `None` they are the elements of `x`, and with
        `[]` those of a 1-D `x`. The other arguments are as for `unique`.

    Returns:
      `y`, which is `x` with only the distinct slices, and `idx`, each slice's
      place in it. With `axis=None`, `y` is a vector and `idx` is shaped like `x`.
    """
    options = Options(out_idx, sorted, equal_nan, size, fill_value, algorithm)
    y, idx, *_ = check_and_run(on_axis, x, axis, options, IDX, name)
    return Unique(y, idx)


@without_autograph
def unique_with_counts_v2(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> UniqueWithCounts:
    """As `unique_v2`, and also counts each distinct key.

    >>> edges = [[0, 1], [1, 2], [0, 1]]
    >>> tf_unique.unique_with_counts_v2(edges, axis=0).count.numpy().tolist()
    [2, 1]
    """
    options = Options(out_idx, sorted, equal_nan, size, fill_value, algorithm)
    y, idx, _, count, *_ = check_and_run(on_axis, x, axis, options, COUNT, name)
    return UniqueWithCounts(y, idx, count)


@without_autograph
def unique_all(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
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
    options = Options(out_idx, sorted, equal_nan, size, fill_value, algorithm)
    y, idx, indices, count, *_ = check_and_run(on_axis, x, axis, options, _ALL, name)
    return UniqueAll(y, indices, idx, count)


@without_autograph
def unique_values(
    x: TensorLike,
    axis: Axis = None,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
    size: int | None = None,
    fill_value: TensorLike | None = None,
    algorithm: Algorithm = "auto",
) -> tf.Tensor:
    """Returns only the `y` of `unique_v2`, and spends nothing on `idx`.

    >>> tf_unique.unique_values([[3, 1], [1, 2]], sorted=True).numpy().tolist()
    [1, 2, 3]
    """
    options = Options(tf.int32, sorted, equal_nan, size, fill_value, algorithm)
    return check_and_run(on_axis, x, axis, options, _VALUES, name)[0]


@without_autograph
def unique_consecutive(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    equal_nan: bool | None = None,
) -> UniqueWithCounts:
    """As `unique_with_counts_v2`, but merges only equal neighbours.

    >>> y, idx, count = tf_unique.unique_consecutive([1, 1, 2, 1])
    >>> y.numpy().tolist(), count.numpy().tolist()
    ([1, 2, 1], [2, 1, 1])
    """
    options = Options(out_idx, equal_nan=equal_nan)
    call = on_axis(x, axis, options, COUNT, name, Scope.NEIGHBOURS)
    outputs = run(call)
    return UniqueWithCounts(outputs.y, call.in_form_of_x(outputs.idx), outputs.count)
