"""Marks the keys that are repeats."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, Literal, get_args

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls import arguments, tables
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.call import IDX, on_axis
from tf_unique._calls.options import Options, flag
from tf_unique._process.tracing import name_scope, without_autograph

Keep = Literal["first", "last", "none"]


@without_autograph
def duplicated(
    x: TensorLike,
    axis: Axis = None,
    name: str | None = None,
    *,
    keep: Keep = "first",
    equal_nan: bool = True,
) -> tf.Tensor | tf.RaggedTensor:
    """Returns whether each key is a repeat, in the form of `idx`, as pandas does.

    >>> tf_unique.duplicated([7, 5, 7], keep="last").numpy().tolist()
    [True, False, False]

    Args:
      x: The keys, as for `unique_v2`. A table's columns may also hold what a tensor
        cannot, such as dates and missing values.
      keep: The occurrence that is not a repeat: `"first"`, `"last"`, or `"none"`,
        which marks every key that occurs twice.
      equal_nan: Whether all NaNs are equal, as they are in pandas. The other
        arguments are as for `unique_v2`.
    """
    if not isinstance(keep, str) or keep not in get_args(Keep):
        raise ValueError(f"keep must be 'first', 'last' or 'none', but is {keep!r}")
    with name_scope(name or "duplicated"):
        x, in_form_of_x = _comparable(x, axis)
        options = Options(equal_nan=flag("equal_nan", equal_nan))
        call = on_axis(x, axis, options, IDX)
        return in_form_of_x(call.in_form_of_x(choice.backend().duplicated(call, keep)))


def _comparable(x: Any, axis: Axis) -> tuple[Any, Callable[[Any], Any]]:
    """No keys are returned, so a column need only be equal where the user's is."""
    if tables.is_column(x) and (axis is None or arguments.is_first_axis(axis)):
        parts, in_form_of_x = tables.arrow("equality").of_keys([x], "x", axis is None)
        return {at: part for at, (part,) in enumerate(parts)}, in_form_of_x
    pairs = tables.named_columns(x)
    if pairs:
        x = tables.with_distinct_names(
            [(at, part) for at, column in pairs for part in _parts_of(column, at)]
        )
    elif pairs is not None and not isinstance(x, Mapping):
        x = {"x": tf.range(len(x))}  # With no columns, pandas finds no repeats.
    return x, lambda marks: marks


def _parts_of(column: Any, at: Any) -> list[Any]:
    if not tables.is_column(column):
        return [column]
    parts = tables.arrow("equality").of_rows([column], f"x[{at!r}]")
    return [part for (part,) in parts]
