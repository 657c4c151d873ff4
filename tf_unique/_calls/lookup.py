"""Checks the two arguments of `index_of` and `isin` against each other."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_unique._calls import arguments, constants, conversion, tables
from tf_unique._calls.arguments import Columns
from tf_unique._calls.text import as_strings
from tf_unique._tensors.runs import fully_ragged


class Sides(NamedTuple):
    x: Columns
    keys: Columns
    are_records: bool  # If not, each side is one dense tensor.
    leading: int | tf.Tensor  # With axis=0, the dimensions that run over keys of `x`.
    in_form_of_x: Callable[[tf.Tensor], Any] = lambda found: found


def checked(x: Any, keys: Any, axis: Any) -> Sides:
    x_columns = tables.named_columns(x)
    key_columns = x_columns if keys is x else tables.named_columns(keys)
    if x_columns is not None or key_columns is not None:
        x = x if x_columns is None else tables.with_distinct_names(x_columns)
        keys = keys if key_columns is None else tables.with_distinct_names(key_columns)
        names = keys if x_columns is None else x
        x = arguments.named_columns(x, names, "x")
        return _records(x, arguments.named_columns(keys, names, "keys"), axis)
    if _meet_as_columns(x, keys) and (axis is None or arguments.is_first_axis(axis)):
        return _columns(x, keys, flatten=axis is None)

    x = arguments.column_on_axis(x, axis, "x")
    keys = arguments.column_on_axis(keys, axis, "keys")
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

    def in_form_of_x(found: Any) -> Any:
        for rows in reversed(outer):
            found = rows.with_values(found)
        return found

    return Sides({"x": x}, {"x": keys}, are_rows, leading, in_form_of_x)


def _meet_as_columns(x: Any, keys: Any) -> bool:
    has_column = tables.is_column(x) or tables.is_column(keys)
    return has_column and tables.arrow("equality").can_compare(x, keys)


def _columns(x: Any, keys: Any, flatten: bool) -> Sides:
    parts, in_form_of_x = tables.arrow("equality").of_keys([x, keys], "x", flatten)
    x, keys = (arguments.columns(dict(enumerate(side)), 0) for side in zip(*parts))
    if len(parts) == 1 and isinstance(x[0], tf.Tensor) and x[0].shape.rank == 1:
        return Sides({"x": x[0]}, {"x": keys[0]}, False, 1, in_form_of_x)
    return Sides(x, keys, True, 1, in_form_of_x)


def alike(x: Columns, keys: Columns) -> tuple[Columns, Columns]:
    """Where a column is ragged on one side, makes it so on both."""
    x, keys = dict(x), dict(keys)
    for at in [at for at in x if _is_ragged(x[at]) or _is_ragged(keys[at])]:
        x[at], keys[at] = fully_ragged(x[at]), fully_ragged(keys[at])
    return x, keys


def _is_ragged(x: Any) -> bool:
    return isinstance(x, tf.RaggedTensor)


def _records(x: Any, keys: Any, axis: Any) -> Sides:
    def parts_of(at: Any) -> Any:
        if _meet_as_columns(x[at], keys[at]):
            return tables.arrow("equality").of_rows([x[at], keys[at]], f"x[{at!r}]")
        return [_of_one_dtype(x[at], keys[at], f"[{at!r}]")]

    pairs = tables.with_distinct_names([(at, p) for at in x for p in parts_of(at)])
    x = arguments.columns({at: pair[0] for at, pair in pairs.items()}, axis)
    keys = arguments.columns({at: pair[1] for at, pair in pairs.items()}, axis, "keys")
    known = [at for at in x if x[at].shape.rank and keys[at].shape.rank]
    leading = min(_leading(x[at], keys[at]) for at in known or [next(iter(x))])
    leading = 1 if any(map(_is_ragged, x.values())) else leading
    for at in x:
        _check_pair(x[at], keys[at], leading, 0)
    return Sides(x, keys, True, leading)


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
    literals = [side for side in (x, keys) if constants.is_literal(side)]
    if constants.is_literal(x) and len(literals) == 1:
        keys = converted(keys, keys_name)
        x = constants.literal(x, keys.dtype, x_name, keys_name)
    x = converted(x, x_name)
    if constants.is_literal(keys):
        keys = constants.literal(keys, x.dtype, keys_name, x_name)
    keys = converted(keys, keys_name)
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
