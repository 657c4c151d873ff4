"""Finds keys among other keys, by one unique over both. Ids have a faster op."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._calls import arguments, constants, conversion
from tf_unique._calls.arguments import Axis, Columns, TensorLike
from tf_unique._calls.call import Call, Layout, Scope, Wants
from tf_unique._calls.options import Options
from tf_unique._process.tracing import name_scope, without_autograph
from tf_unique._routes import choice, records
from tf_unique._routes.kernels import ops
from tf_unique._tensors import checks, padding, placement


@without_autograph
def index_of(
    x: TensorLike,
    keys: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    equal_nan: bool = False,
) -> tf.Tensor | tf.RaggedTensor:
    """Returns the first position in `keys` of each key of `x`, or -1.

    >>> tf_unique.index_of([9, 4, 7], [7, 5, 7, 9]).numpy().tolist()
    [3, -1, 0]

    Args:
      x: The keys to look up. The result has the shape of their `idx`.
      keys: The keys to look among, of the same dtype. A Python list or number takes
        the dtype of the other argument, or else that of `x`, and must fit it. For
        records, both are dicts with the same columns.
      axis: With `None`, both are flattened, and may be ragged. Otherwise the keys
        are the slices along it, and the other dimensions agree. The other arguments
        are as for `unique`.
    """
    with name_scope(name or "index_of"):
        names = conversion.columns_of(x)
        names = conversion.columns_of(keys) if names is None else names
        if names is not None:
            x = arguments.named_columns(x, names, "x")
            keys = arguments.named_columns(keys, names, "keys")
            return _of_records(x, keys, axis, out_idx, equal_nan)
        x, keys, ragged_x = _of_one_dtype(x, keys, axis)
        options = Options(out_idx, equal_nan=equal_nan).checked(x)
        axis = arguments.axis(axis)
        if (
            axis is None
            and x.dtype in (tf.int32, tf.int64)
            and choice.uses_kernels("x", x.dtype)
        ):
            found = ops.index_of(x, _as_vector(keys), options.out_idx)
        else:
            found = _by_unique(x, keys, axis, options)
        return found if ragged_x is None else ragged_x.with_flat_values(found)


@without_autograph
def isin(
    x: TensorLike,
    keys: TensorLike,
    axis: Axis = None,
    name: str | None = None,
    *,
    equal_nan: bool = False,
) -> tf.Tensor | tf.RaggedTensor:
    """Returns whether each key of `x` is among `keys`. See `index_of`.

    >>> tf_unique.isin([9, 4, 7], [7, 5, 9]).numpy().tolist()
    [True, False, True]
    """
    # A GPU would compare int32 on the host.
    return index_of(x, keys, axis, tf.int64, name or "isin", equal_nan=equal_nan) >= 0


def _of_one_dtype(
    x: Any, keys: Any, axis: Axis, entry: str = ""
) -> tuple[tf.Tensor, tf.Tensor, tf.RaggedTensor | None]:
    """Returns both as dense tensors, and `x` if it was ragged."""
    x_name, keys_name = f"x{entry}", f"keys{entry}"
    literals = [side for side in (x, keys) if constants.is_literal(side)]
    if constants.is_literal(x) and not constants.is_literal(keys):
        keys, _ = arguments.keys(keys, axis, keys_name)
        x = constants.literal(x, keys.dtype, x_name, keys_name)
    x, ragged_x = arguments.keys(x, axis, x_name)
    if constants.is_literal(keys):
        keys = constants.literal(keys, x.dtype, keys_name, x_name)
    keys, _ = arguments.keys(keys, axis, keys_name)
    if keys.dtype != x.dtype:
        raise TypeError(
            f"{keys_name} must have {x_name}'s dtype, {x.dtype.name}, but is "
            f"{keys.dtype.name}"
        )
    if len(literals) == 2:
        name = f"{x_name} and {keys_name}"
        conversion.refuse_merges(conversion.scalars_in(literals, name), x.dtype, name)
    return x, keys, ragged_x


def _of_records(
    x: Any, keys: Any, axis: Axis, out_idx: tf.DType, equal_nan: bool
) -> tf.Tensor:
    """Finds each column alone, and then the places that make up each record."""
    pairs = {at: _of_one_dtype(x[at], keys[at], 0, f"[{at!r}]") for at in x}
    x = arguments.columns({at: pair[0] for at, pair in pairs.items()}, axis)
    keys = arguments.columns({at: pair[1] for at, pair in pairs.items()}, axis, "keys")

    def places(columns: Columns, name: str) -> tuple[tf.Tensor, list[tf.Tensor]]:
        found = []
        for at, column in columns.items():
            are_vectors = x[at].shape.rank == keys[at].shape.rank == 1
            along = None if are_vectors else 0
            found.append(
                index_of(column, keys[at], along, tf.int64, equal_nan=equal_nan)
            )
        return records.stacked(found, name)

    (asked, x_is_valid), (known, keys_are_valid) = places(x, "x"), places(keys, "keys")
    # A NaN among the keys is absent from them, but must not match what else is.
    found = index_of(asked, known + tf.minimum(known, np.int64(0)), 1, out_idx)
    return records.spoiled_unless(x_is_valid + keys_are_valid, found)


def _as_vector(keys: tf.Tensor) -> tf.Tensor:
    if keys.shape.rank == 1:
        return keys
    return padding.cut(
        padding.flatten(keys), tf.reduce_prod(padding.lengths_of(keys))[None]
    )


def _by_unique(
    x: tf.Tensor, keys: tf.Tensor, axis: int | tf.Tensor | None, options: Options
) -> tf.Tensor:
    """A key is known if its group's first occurrence is among `keys`."""
    x, keys = (tf.stop_gradient(placement.movable(side)) for side in (x, keys))
    if axis is None:
        known = tf.reduce_prod(padding.lengths_of(keys))
        found = _find(
            padding.flatten(x), padding.flatten(keys), known, None, 0, options
        )
        return padding.unflatten(found, x)

    known_axis = tf.get_static_value(axis)
    if known_axis is None:
        along = tf.reduce_sum(tf.cast(axis, tf.int32))
    else:
        along = int(np.sum(known_axis))
        _check_shapes(keys.shape, x.shape, along)
    known, asked = (padding.lengths_of(side)[along] for side in (keys, x))
    found = _find(
        padding.pad(x), _padded_beside(keys, x, along), known, axis, along, options
    )
    if padding.may_have_padding(x) and x.shape.rank is not None:
        is_along = tf.equal(tf.range(x.shape.rank), along % x.shape.rank)
        agree = tf.equal(padding.lengths_of(keys), padding.lengths_of(x))
        found = checks.spoiled_unless(agree | is_along, found)
    found = padding.cut(found, asked[None])
    found.set_shape([None if known_axis is None else x.shape[along]])
    return found


def _find(
    x: tf.Tensor,
    keys: tf.Tensor,
    known: tf.Tensor,
    axis: int | tf.Tensor | None,
    along: int | tf.Tensor,
    options: Options,
) -> tf.Tensor:
    """Only the first `known` keys count. `along` is the axis as a scalar."""
    both = tf.concat([keys, x], along)
    layout = Layout.VECTOR if axis is None else Layout.SLICES
    call = Call(Scope.ALL, layout, both, options, Wants(indices=True), axis=axis)
    _, idx, first, _, _ = choice.run(call)
    first = placement.comparable(padding.pad(first))
    is_known = first < tf.cast(known, tf.int64)
    places = tf.where(is_known, first, tf.constant(-1, tf.int64))
    start, count = (tf.shape(side)[along][None] for side in (keys, x))
    ids_of_x = tf.slice(placement.comparable(idx), start, count)
    return tf.gather(tf.cast(places, options.out_idx), ids_of_x)


def _padded_beside(keys: tf.Tensor, x: tf.Tensor, along: int | tf.Tensor) -> tf.Tensor:
    """Under XLA, pads `keys` so that they can be joined with the padded `x`."""
    rank = x.shape.rank
    if (
        not any(map(padding.may_have_padding, (keys, x)))
        or rank is None
        or keys.shape.rank != rank
    ):
        return padding.pad(keys)
    is_along = tf.equal(tf.range(rank), along % rank)
    agree = tf.stack([checks.may_agree(keys, x, axis) for axis in range(rank)])
    takes = "keys must have x's shape but for the axis and mask it alike"
    bounds = tf.where(is_along, padding.bounds_of(keys), padding.bounds_of(x))
    check = checks.check(tf.reduce_all(agree | is_along), takes)
    padded = checks.after([check], padding.pad(keys, bounds))
    if isinstance(along, int):
        padded.set_shape(
            [None if i == along % rank else n for i, n in enumerate(x.shape)]
        )
    return padded


def _check_shapes(keys: tf.TensorShape, x: tf.TensorShape, axis: int) -> None:
    """`tf.concat` checks this too, but its message names neither argument."""
    if x.rank is None:
        return
    if not -x.rank <= axis < x.rank:
        raise arguments.shape_error(
            f"axis must be in [{-x.rank}, {x.rank}) for x of rank {x.rank}, "
            f"but is {axis}"
        )
    wanted = x.as_list()
    wanted[axis] = None
    if not keys.is_compatible_with(wanted):
        raise arguments.shape_error(
            f"keys must have x's shape but for the axis, {wanted}, but has {keys}"
        )
