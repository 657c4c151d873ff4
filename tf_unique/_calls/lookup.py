"""Checks the two arguments of `index_of` and `isin` against each other."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_unique._calls import arguments, constants, conversion, tables
from tf_unique._calls.arguments import Columns
from tf_unique._calls.text import as_strings

_FIT_INT64 = {t for t in arguments.KEY_DTYPES if t.is_integer and t != tf.uint64}


class Sides(NamedTuple):
    x: Columns
    keys: Columns
    are_records: bool  # If not, each side is one dense tensor.
    leading: int | tf.Tensor  # With axis=0, the dimensions that run over keys of `x`.
    outer: list[tf.RaggedTensor]  # Ragged dimensions before those, outermost first.


def checked(x: Any, keys: Any, axis: Any) -> Sides:
    names = tables.columns_of(x)
    names = tables.columns_of(keys) if names is None else names
    if names is not None:
        x = arguments.named_columns(x, names, "x")
        return _records(x, arguments.named_columns(keys, names, "keys"), axis)

    (x, keys), outer = _of_one_dtype(x, keys), []
    if axis is None:
        keys = getattr(keys, "flat_values", keys)
    elif not arguments.are_sequences(x, axis):
        arguments.are_sequences(keys, axis, "keys")
    while _is_ragged(x) and (axis is None or x.shape.rank > (keys.shape.rank or 1)):
        outer.append(x)
        x = x.values
    are_rows = _is_ragged(x) or _is_ragged(keys)
    leading = _leading(x, keys) if are_rows or arguments.is_first_axis(axis) else 1
    if axis is not None and (known := tf.get_static_value(axis)) is not None:
        _check_pair(x, keys, leading, 0 if are_rows else int(np.sum(known)))
    return Sides({"x": x}, {"x": keys}, are_rows, leading, outer)


def alike(x: Columns, keys: Columns) -> tuple[Columns, Columns]:
    """Where a column is ragged on one side, makes it so on both."""
    x, keys = dict(x), dict(keys)
    for at in [at for at in x if _is_ragged(x[at]) or _is_ragged(keys[at])]:
        for side in (x, keys):
            rows = (
                side[at]
                if _is_ragged(side[at])
                else tf.RaggedTensor.from_tensor(side[at])
            )
            side[at] = rows.with_row_splits_dtype(tf.int64)
    return x, keys


def _is_ragged(x: Any) -> bool:
    return isinstance(x, tf.RaggedTensor)


def _records(x: Any, keys: Any, axis: Any) -> Sides:
    pairs = {at: _of_one_dtype(x[at], keys[at], f"[{at!r}]") for at in x}
    x = arguments.columns({at: pair[0] for at, pair in pairs.items()}, axis)
    keys = arguments.columns({at: pair[1] for at, pair in pairs.items()}, axis, "keys")
    known = [at for at in x if x[at].shape.rank and keys[at].shape.rank]
    leading = min(_leading(x[at], keys[at]) for at in known or [next(iter(x))])
    leading = 1 if any(map(_is_ragged, x.values())) else leading
    for at in x:
        _check_pair(x[at], keys[at], leading, 0)
    return Sides(x, keys, True, leading, [])


def _of_one_dtype(x: Any, keys: Any, entry: str = "") -> tuple[Any, Any]:
    def converted(value: Any, name: str) -> Any:
        return as_strings(arguments.column(value, name))

    x_name, keys_name = f"x{entry}", f"keys{entry}"
    if (
        isinstance(x, tf.Tensor)
        and isinstance(keys, tf.Tensor)
        and x.dtype == keys.dtype
    ):
        return arguments.tensor(x, x_name), keys  # The rest would slow a small call.
    are_columns = tables.is_column(x) and tables.is_column(keys)
    literals = [side for side in (x, keys) if constants.is_literal(side)]
    if constants.is_literal(x) and len(literals) == 1:
        keys = converted(keys, keys_name)
        x = constants.literal(x, keys.dtype, x_name, keys_name)
    x = converted(x, x_name)
    if constants.is_literal(keys):
        keys = constants.literal(keys, x.dtype, keys_name, x_name)
    keys = converted(keys, keys_name)
    dtypes = {x.dtype, keys.dtype}
    if are_columns and x.shape.rank > 1 and len(dtypes) > 1 and dtypes <= _FIT_INT64:
        # The dtype of a column of lists depends on their lengths and values.
        x, keys = tf.cast(x, tf.int64), tf.cast(keys, tf.int64)
    if keys.dtype != x.dtype:
        raise TypeError(
            f"{keys_name} must have {x_name}'s dtype, {x.dtype.name}, but is "
            f"{keys.dtype.name}"
        )
    if len(literals) == 2:
        name = f"{x_name} and {keys_name}"
        conversion.refuse_merges(conversion.scalars_in(literals, name), x.dtype, name)
    return x, keys


def _leading(x: Any, keys: Any) -> int | tf.Tensor:
    if _is_ragged(x) or keys.shape.rank == 0:
        return 1
    if None in (x.shape.rank, keys.shape.rank):
        return tf.maximum(tf.rank(x) - tf.rank(keys) + 1, 1)
    return max(x.shape.rank - keys.shape.rank + 1, 1)


def _check_pair(x: Any, keys: Any, leading: int | tf.Tensor, axis: int) -> None:
    if not isinstance(leading, int):
        return
    shape = x.shape if leading == 1 else tf.TensorShape([None]) + x.shape[leading:]
    if _is_ragged(x) or _is_ragged(keys):  # Rows of other lengths are just absent.
        shape = tf.TensorShape(shape.rank and [None] * shape.rank)
    _check_shapes(shape, keys.shape, axis)


def _check_shapes(x: tf.TensorShape, keys: tf.TensorShape, axis: int) -> None:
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
