"""Unique, with the positions of each group's members."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.call import COUNT, on_axis
from tf_unique._calls.options import Options
from tf_unique._calls.results import UniqueGroups
from tf_unique._process.tracing import name_scope, without_autograph


@without_autograph
def unique_groups(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
) -> UniqueGroups:
    """As `unique_v2`, and also lists where each distinct key occurs.

    >>> tf_unique.unique_groups([7, 5, 7, 7]).positions
    <tf.RaggedTensor [[0, 2, 3], [1]]>

    Returns:
      `y`, `idx` and `positions`, whose row g holds the positions of group g's keys
      in ascending order. With `axis=None` they count through the flattened `x`.
    """
    with name_scope(name or "unique_groups"):
        call = on_axis(x, axis, Options(out_idx, sorted, equal_nan), COUNT)
        backend = choice.backend()
        y, idx, _, count, _ = backend.run(call)
        return UniqueGroups(y, call.in_form_of_x(idx), backend.positions(idx, count))
