"""Finds keys among other keys."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls import arguments, lookup, tables
from tf_unique._calls.arguments import Axis, Columns, TensorLike
from tf_unique._calls.options import Options
from tf_unique._process.tracing import name_scope, without_autograph


@without_autograph
def index_of(
    x: TensorLike,
    keys: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    equal_nan: bool | None = None,
) -> tf.Tensor | tf.RaggedTensor:
    """Returns the first position in `keys` of each key of `x`, or -1.

    >>> tf_unique.index_of([9, 4, 7], [7, 5, 7, 9]).numpy().tolist()
    [3, -1, 0]

    Args:
      x: The keys to look up. The result has the shape of their `idx`.
      keys: The keys to look among, of the same dtype. A Python list or number takes
        the dtype of the other argument, or else that of `x`, and must fit it. For
        records, both have the same columns. A table's columns may hold all that
        `duplicated` takes, and are compared by value if their types differ.
      axis: With `None`, both are flattened, and may be ragged. Otherwise the keys
        are the slices along it, and the other dimensions agree. With 0, either may be
        ragged, and `x` may have more leading dimensions, which the result keeps. The
        other arguments are as for `unique`.
    """
    with name_scope(name or "index_of"):
        is_tabular = tables.is_tabular(x) or tables.is_tabular(keys)
        options = Options(out_idx, equal_nan=equal_nan).checked({}, is_tabular)
        axis, backend = arguments.axis(axis), choice.backend()
        sides = lookup.checked(x, keys, axis)

        def find(x: Columns) -> tf.Tensor:
            if sides.are_records:
                return backend.index_of_records(*lookup.alike(x, sides.keys), options)
            return backend.index_of(x["x"], sides.keys["x"], axis, options)

        if isinstance(sides.leading, int) and sides.leading == 1:
            found = find(sides.x)
        else:
            found = backend.over_leading(find, sides.x, sides.leading)
            for column in sides.x.values() if isinstance(sides.leading, int) else ():
                found.set_shape(column.shape[: sides.leading])
        return sides.in_form_of_x(found)


@without_autograph
def isin(
    x: TensorLike,
    keys: TensorLike,
    axis: Axis = None,
    name: str | None = None,
    *,
    equal_nan: bool | None = None,
) -> tf.Tensor | tf.RaggedTensor:
    """Returns whether each key of `x` is among `keys`. See `index_of`.

    >>> tf_unique.isin([9, 4, 7], [7, 5, 9]).numpy().tolist()
    [True, False, True]
    """
    dtype = choice.backend().comparable_dtype()
    return index_of(x, keys, axis, dtype, name or "isin", equal_nan=equal_nan) >= 0
