"""Marks the keys that are repeats."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, Literal, get_args

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls import arguments, tables
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.call import IDX, on_axis
from tf_unique._calls.options import Options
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
        call = on_axis(_comparable(x, axis), axis, Options(equal_nan=equal_nan), IDX)
        return call.in_form_of_x(choice.backend().duplicated(call, keep))


def _comparable(x: Any, axis: Axis) -> Any:
    """No keys are returned, so a column need only be equal where the user's is."""
    if isinstance(x, tf.Tensor):
        return x
    if tables.is_column(x) and (axis is None or arguments.is_first_axis(axis)):
        parts = [arguments.column(part, "x") for part in tables.for_equality(x, "x")]
        wants_elements = axis is None and any(
            isinstance(p, tf.RaggedTensor) for p in parts
        )
        return x if wants_elements else dict(enumerate(parts))
    if (pairs := tables.named_columns(x)) is None:
        return x
    if not pairs and not isinstance(x, Mapping):  # pandas gives no marks then.
        return {"x": tf.zeros([0])}
    columns: dict[Any, Any] = {}
    for name, column in pairs:
        label = f"x[{name!r}]"
        for part in tables.for_equality(column, label):
            while name in columns:
                name = f"{name}+"
            columns[name] = arguments.column(part, label)
    return columns
