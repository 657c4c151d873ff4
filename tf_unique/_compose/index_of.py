"""Finds keys among other keys, by one unique over both."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._calls.call import Call, Layout, Run, Scope, Wants
from tf_unique._calls.options import Options
from tf_unique._tensors import placement

SHAPES_DIFFER = "keys must have x's shape but for the axis"
LEADING_DIFFER = "The columns of x must share their leading dimensions"


def by_unique(
    run: Run, x: tf.Tensor, keys: tf.Tensor, axis: Any, options: Options
) -> tf.Tensor:
    """A key is known if its group's first occurrence is among `keys`."""
    sides = [tf.stop_gradient(placement.movable(side)) for side in (keys, x)]
    if axis is None:
        sides = [s if s.shape.rank == 1 else tf.reshape(s, [-1]) for s in sides]
    along = along_of(axis)
    known, asked = (tf.shape(side)[along] for side in sides)
    layout = Layout.VECTOR if axis is None else Layout.SLICES
    both = tf.concat(sides, along)
    call = Call(Scope.ALL, layout, both, options, Wants(indices=True), axis=axis)
    _, idx, first, _, _ = run(call)
    first = placement.comparable(first)
    places = tf.where(first < tf.cast(known, tf.int64), first, np.int64(-1))
    ids_of_x = tf.slice(placement.comparable(idx), known[None], asked[None])
    if axis is None and x.shape.rank != 1:
        ids_of_x = tf.reshape(ids_of_x, placement.shape_of(x))
    found = tf.gather(tf.cast(places, options.out_idx), ids_of_x)
    found.set_shape(x.shape if axis is None else shape_of_result(x, along))
    return found


def other_axes(x: tf.Tensor, along: int | tf.Tensor) -> tf.Tensor:
    """Returns a bool for each axis of `x`."""
    axes = tf.range(tf.rank(x) if x.shape.rank is None else x.shape.rank)
    return tf.not_equal(axes, along % tf.size(axes))


def along_of(axis: Any) -> int | tf.Tensor:
    """Returns the axis as a scalar, and as a Python int if tracing knows it."""
    known = 0 if axis is None else tf.get_static_value(axis)
    return (
        tf.reduce_sum(tf.cast(axis, tf.int32)) if known is None else int(np.sum(known))
    )


def shape_of_result(x: tf.Tensor, along: int | tf.Tensor) -> list[int | None]:
    return [x.shape[along] if isinstance(along, int) else None]
