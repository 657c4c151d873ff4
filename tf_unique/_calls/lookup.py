"""Checks the two arguments of `index_of` and `isin` against each other."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._calls import arguments, constants, conversion
from tf_unique._calls.arguments import Columns


def records(x: Any, keys: Any, axis: Any) -> tuple[Columns, Columns] | None:
    """Returns the columns of both, or `None` if neither holds records."""
    names = conversion.columns_of(x)
    names = conversion.columns_of(keys) if names is None else names
    if names is None:
        return None
    x = arguments.named_columns(x, names, "x")
    keys = arguments.named_columns(keys, names, "keys")
    pairs = {at: _of_one_dtype(x[at], keys[at], 0, f"[{at!r}]") for at in x}
    x = arguments.columns({at: pair[0] for at, pair in pairs.items()}, axis)
    keys = arguments.columns({at: pair[1] for at, pair in pairs.items()}, axis, "keys")
    for at in x:
        _check_shapes(x[at].shape, keys[at].shape, 0)
    return x, keys


def tensors(x: Any, keys: Any, axis: Any) -> tuple[tf.Tensor, tf.Tensor, Any]:
    """Returns both as dense tensors, and `x` if it was ragged."""
    x, keys, ragged_x = _of_one_dtype(x, keys, axis)
    if axis is not None and (known := tf.get_static_value(axis)) is not None:
        _check_shapes(x.shape, keys.shape, int(np.sum(known)))
    return x, keys, ragged_x


def _of_one_dtype(
    x: Any, keys: Any, axis: Any, entry: str = ""
) -> tuple[tf.Tensor, tf.Tensor, tf.RaggedTensor | None]:
    x_name, keys_name = f"x{entry}", f"keys{entry}"
    literals = [side for side in (x, keys) if constants.is_literal(side)]
    if constants.is_literal(x) and len(literals) == 1:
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
