"""Unique inside `strategy.run`."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls import tables
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.call import COUNT, on_axis
from tf_unique._calls.options import Options
from tf_unique._calls.results import UniqueWithCounts
from tf_unique._process.tracing import name_scope, without_autograph
from tf_unique._replicas import merge


@without_autograph
def unique_across_replicas(
    x: TensorLike,
    axis: Axis = None,
    out_idx: tf.DType = tf.int32,
    name: str | None = None,
    *,
    sorted: bool = False,
    equal_nan: bool | None = None,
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
    choice.require_uncompiled("unique_across_replicas")
    call = on_axis(x, axis, Options(out_idx, sorted, equal_nan), COUNT)
    if tables.is_tabular(x):
        call = call.with_even_lists_dense()
    with name_scope(name or "unique_across_replicas"):
        y, idx, count = merge.run(call)
    return UniqueWithCounts(y, call.in_form_of_x(idx), count)
