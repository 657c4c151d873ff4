"""Reduces and lists the members of each group, with stock ops."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tf_unique._backends.stock_ops import codes, sums
from tf_unique._tensors import bits
from tf_unique._tensors.arithmetic import broadcast_over, divide_rows, widened
from tf_unique._tensors.axes import merge_dimensions
from tf_unique._tensors.gathers import gather_densely, take_rows


def positions(idx: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
    flat = tf.reshape(idx, [-1])
    # Among equal values, top_k keeps the input's order.
    order = tf.math.top_k(-flat, tf.size(flat)).indices
    splits = tf.pad(tf.cumsum(tf.cast(count, tf.int64)), [[1, 0]])
    return tf.RaggedTensor.from_row_splits(
        tf.cast(order, idx.dtype), splits, validate=False
    )


def reduce(
    data: tf.Tensor, reduction: str, idx: tf.Tensor, count: tf.Tensor
) -> tf.Tensor:
    """Returns the same bits as the kernels, apart from the rounding of sums."""
    rank = tf.rank(idx) if idx.shape.rank is None else idx.shape.rank
    rows = merge_dimensions(data, rank)
    groups = _Groups(tf.cast(merge_dimensions(idx, rank), tf.int32), count)
    if reduction in ("first", "last"):
        reduced = groups.pick(rows, reduction == "last")
    elif reduction in ("min", "max"):
        extreme = groups.float_extreme if rows.dtype.is_floating else groups.extreme
        reduced = extreme(rows, reduction == "max")
    elif rows.dtype.is_integer:
        wide = tf.int64 if rows.dtype.size > 4 else tf.int32  # TFLite adds only int32.
        reduced = tf.cast(groups.sum(tf.cast(rows, wide)), rows.dtype)
    else:
        totals = groups.precise_sum(widened(rows))
        if reduction == "mean":
            totals = divide_rows(totals, count)
        reduced = tf.cast(totals, rows.dtype)
    return reduced


class _Groups:
    def __init__(self, idx: tf.Tensor, count: tf.Tensor) -> None:
        self._length = tf.size(count)
        # Keys whose group was cut go to one spare group.
        self._idx = tf.minimum(idx, self._length)
        self._count = count

    def _segments(self, op: Callable[..., tf.Tensor], rows: tf.Tensor) -> tf.Tensor:
        """Its last row is the spare group's."""
        return op(rows, self._idx, self._length + 1)

    def _without_spare(self, segments: tf.Tensor) -> tf.Tensor:
        return gather_densely(segments, tf.range(self._length))

    def _results(self, segments: tf.Tensor, padding: tf.Tensor) -> tf.Tensor:
        rows = self._without_spare(segments)
        return tf.where(broadcast_over(self._count > 0, rows), rows, padding)

    def _best(self, rows: tf.Tensor, is_max: bool) -> tf.Tensor:
        math = tf.math
        op = math.unsorted_segment_max if is_max else math.unsorted_segment_min
        return self._segments(op, rows)

    def sum(self, rows: tf.Tensor) -> tf.Tensor:
        return self._without_spare(self._segments(tf.math.unsorted_segment_sum, rows))

    def precise_sum(self, floats: tf.Tensor) -> tf.Tensor:
        return self._without_spare(sums.by_group(floats, self._idx, self._count))

    def pick(self, rows: tf.Tensor, is_last: bool) -> tf.Tensor:
        keys = tf.size(self._idx)
        picks = self._results(self._best(tf.range(keys), is_last), keys)
        return take_rows(rows, picks, tf.zeros([], rows.dtype))

    def extreme(self, integers: tf.Tensor, is_max: bool) -> tf.Tensor:
        # The code of 0 also turns a code back into its integer.
        zero = codes.encode(tf.zeros([1], integers.dtype), equal_nan=True)[0]
        best = self._best(codes.encode(integers, equal_nan=True), is_max)
        return tf.cast(self._results(best, zero) - zero, integers.dtype)

    def float_extreme(self, floats: tf.Tensor, is_max: bool) -> tf.Tensor:
        """Compares integers, with -0.0 below 0.0, and with NaN as the winner."""
        bits_dtype, infinity = codes.FLOAT_FORMATS[floats.dtype]
        top, lowest = np.int64(infinity), np.int64(bits_dtype.min)

        def mirror(integers: tf.Tensor) -> tf.Tensor:
            """Negative floats descend as their bits ascend."""
            is_negative = integers < np.int64(0)
            return tf.where(is_negative, lowest - integers - np.int64(1), integers)

        scores = mirror(tf.cast(bits.of(floats), tf.int64))
        is_nan = (scores > top) | (scores < ~top)
        nan_score = top + 1 if is_max else ~top - 1
        best = self._best(tf.where(is_nan, nan_score, scores), is_max)
        exact = tf.where(tf.equal(best, nan_score), top | top >> 1, mirror(best))
        exact = tf.cast(self._results(exact, np.int64(0)), bits_dtype)

        # The mean of the ties has the same value, and the right gradient.
        is_tie = tf.equal(scores, tf.gather(best, self._idx)) & ~is_nan
        tied = widened(tf.where(is_tie, floats, tf.zeros([], floats.dtype)))
        mean = divide_rows(self.sum(tied), self.sum(tf.cast(is_tie, tf.int32)))
        return bits.with_bits(tf.cast(mean, floats.dtype), exact)
