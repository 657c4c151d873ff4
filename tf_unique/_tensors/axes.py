"""Moves and merges the axes of a tensor."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tf_unique._tensors import placement


def with_axis_first(
    function: Callable[[tf.Tensor], tf.Tensor], x: tf.Tensor, axis: int | tf.Tensor
) -> tf.Tensor:
    """Applies `function`, which changes the first dimension, along `axis`.

    An empty axis is 0.
    """
    rank = tf.rank(x)
    axis = tf.reduce_sum(tf.cast(axis, tf.int32)) % rank
    others = tf.concat([tf.range(axis), tf.range(axis + 1, rank)], 0)
    to_front = tf.concat([[axis], others], 0)
    result = function(tf.transpose(x, to_front))
    return tf.transpose(result, tf.math.invert_permutation(to_front))


def merge_dimensions(x: tf.Tensor, count: int | tf.Tensor) -> tf.Tensor:
    """Makes one dimension of the first `count`. Unlike -1, it suits an empty `x`."""
    if not tf.is_tensor(count) and count == 1:
        return x
    shape = placement.shape_of(x, tf.int64)
    merged = placement.reshape(
        x, tf.concat([[tf.reduce_prod(shape[:count])], shape[count:]], 0)
    )
    if not tf.is_tensor(count):
        length = tf.TensorShape([x.shape[:count].num_elements()])
        merged.set_shape(length + x.shape[count:])
    return merged


class Slicing:
    """The shape of `x` around an axis, for tensors with any number of slices.

    The rank and the axis may be known only at run time. An empty axis is 0.
    Dimensions are counted in `dtype`.
    """

    def __init__(
        self, x: tf.Tensor, axis: int | tf.Tensor, dtype: tf.DType = tf.int64
    ) -> None:
        self._dtype = dtype
        known_axis = tf.get_static_value(axis)
        self._known_shape: list[int | None] | None = None
        if known_axis is None or x.shape.rank is None:
            self.axis = tf.reduce_sum(tf.cast(axis, tf.int32)) % tf.rank(x)
        else:
            self.axis = int(np.sum(known_axis)) % x.shape.rank
            self._known_shape = x.shape.as_list()
            self._known_shape.pop(self.axis)
        self._rank = x.shape.rank
        shape = tf.shape(x, self._dtype)
        self._before, self._after = shape[: self.axis], shape[self.axis + 1 :]
        self._outer = tf.reduce_prod(self._before)
        self._inner = tf.reduce_prod(self._after)
        self.count = shape[self.axis]
        self.width = self._outer * self._inner

    def to_rows(self, x: tf.Tensor) -> tf.Tensor:
        """Returns a matrix with a row for each slice."""
        count = tf.shape(x, self._dtype)[self.axis]
        cube = tf.reshape(x, [self._outer, count, self._inner])
        rows = tf.reshape(tf.transpose(cube, [1, 0, 2]), [count, self.width])
        rows.set_shape([None, tf.TensorShape(self._known_shape).num_elements()])
        return rows

    def from_rows(self, rows: tf.Tensor) -> tf.Tensor:
        """Undoes `to_rows`."""
        count = tf.shape(rows, self._dtype)[0]
        cube = tf.reshape(rows, [count, self._outer, self._inner])
        shape = tf.concat([self._before, [count], self._after], 0)
        x = tf.reshape(tf.transpose(cube, [1, 0, 2]), shape)
        if (known := self._known_shape) is not None:
            x.set_shape([*known[: self.axis], rows.shape[0], *known[self.axis :]])
        elif self._rank is not None:
            x.set_shape([None] * self._rank)
        return x
