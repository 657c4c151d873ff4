"""Gives equal keys equal ids, with stock ops.

Every tensor here is as long as the input, which suits XLA. Floats are compared
as integers, because TensorFlow's threads flush subnormals to zero.
"""

from __future__ import annotations

from typing import NamedTuple

import tensorflow as tf

from tf_unique._arguments import INEXACT_DTYPES

# The integers that hold the bits of a float's part, and those of its infinity.
_FLOAT_FORMATS = {
    tf.float16: (tf.int16, 0x7C00),
    tf.bfloat16: (tf.int16, 0x7F80),
    tf.float32: (tf.int32, 0x7F800000),
    tf.float64: (tf.int64, 0x7FF0000000000000),
}


class Codes(NamedTuple):
    """Keys as integers that compare as they do, with all NaNs equal and last."""

    parts: tf.Tensor  # A vector, or a matrix with a row for each key.
    is_lone: tf.Tensor | None  # Marks the keys that equal nothing.


def encode(keys: tf.Tensor, equal_nan: bool) -> Codes:
    """Encodes the elements of a vector or the rows of a matrix.

    The codes of strings keep their equality, but not their order.
    """
    if keys.dtype == tf.string:
        return Codes(_number_each(keys, sorted=False), None)
    if keys.dtype == tf.uint64:
        flipped = tf.bitwise.bitwise_xor(tf.bitcast(keys, tf.int64), tf.int64.min)
        return Codes(flipped, None)
    if keys.dtype not in INEXACT_DTYPES:
        return Codes(tf.cast(keys, tf.int64), None)

    bits_dtype, infinity = _FLOAT_FORMATS[keys.dtype.real_dtype]
    bits = tf.cast(tf.bitcast(keys, bits_dtype), tf.int64)
    # Arithmetic, as TFLite has no builtin for the bitwise ops.
    is_negative = bits < 0
    magnitude = tf.where(is_negative, bits - bits_dtype.min, bits)
    is_nan = magnitude > infinity
    if keys.dtype.is_complex:
        is_nan = tf.reduce_any(is_nan, -1, keepdims=True)
    nan_code = tf.constant(infinity + 1, tf.int64)
    parts = tf.where(is_nan, nan_code, tf.where(is_negative, -magnitude, magnitude))
    if parts.shape.rank == 3:
        parts = tf.reshape(parts, [tf.shape(keys)[0], 2 * tf.shape(keys)[1]])
    return Codes(parts, None if equal_nan else _any_in_key(parts == nan_code))


def number_groups(codes: Codes, sorted: bool) -> tf.Tensor:
    """Returns each key's group: by first occurrence, or in ascending order."""
    idx = _number_each(codes.parts, sorted)
    if idx.shape.rank == 2:
        idx = _number_rows(idx, sorted)
    if codes.is_lone is None:
        return idx
    # Positions part the lone keys, and order their ties.
    positions = tf.where(codes.is_lone, tf.range(tf.size(idx)), 0)
    return _number_pairs(idx, positions, sorted)


def number_runs(codes: Codes) -> tf.Tensor:
    """Returns each key's run of equal neighbours."""
    positions = tf.range(tf.shape(codes.parts)[0])
    previous = tf.gather(codes.parts, tf.maximum(positions - 1, 0))
    starts = _any_in_key(codes.parts != previous) | (positions == 0)
    if codes.is_lone is not None:
        starts |= codes.is_lone
    # Older XLA crashes on tf.cumsum of a vector whose length it learns at run
    # time. A key's place, with the starts moved to the front, tells as much.
    count = tf.size(positions)
    priorities = tf.where(starts, count - positions, -positions)
    order = tf.math.top_k(priorities, count).indices
    places = tf.math.unsorted_segment_sum(positions, order, count)
    runs = tf.reduce_sum(tf.cast(starts, tf.int32))
    idx = tf.where(starts, places, positions - (places - runs) - 1)
    return _shaped_like(idx, starts)


def stock_unique(values: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns `tf.unique`, whose `y` may go on beyond the groups.

    XLA pads a vector whose length it learns at run time, and its Unique takes
    that padding for keys.
    """
    y, idx = tf.unique(values)
    if values.shape[0] is None:
        idx = idx[: tf.size(values)]
    return y, _shaped_like(idx, values)


def _any_in_key(flags: tf.Tensor) -> tf.Tensor:
    return flags if flags.shape.rank == 1 else tf.reduce_any(flags, 1)


def _number_each(values: tf.Tensor, sorted: bool) -> tf.Tensor:
    """Returns an int32 id for each element."""
    if values.shape.rank != 1:
        flat = _number_each(tf.reshape(values, [-1]), sorted)
        return _shaped_like(tf.reshape(flat, tf.shape(values)), values)
    if not sorted:
        return stock_unique(values)[1]
    # tf.argsort would negate the values, which can overflow.
    count = tf.size(values)
    descending, order = tf.math.top_k(values, count)
    larger = stock_unique(descending)[1]
    ranks = tf.reduce_max(larger) - larger
    return _shaped_like(tf.math.unsorted_segment_sum(ranks, order, count), values)


def _shaped_like(idx: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    idx.set_shape(values.shape)
    return idx


def _number_pairs(left: tf.Tensor, right: tf.Tensor, sorted: bool) -> tf.Tensor:
    pairs = tf.cast(left, tf.int64) * 2**31 + tf.cast(right, tf.int64)
    return _number_each(pairs, sorted)


def _number_rows(idx: tf.Tensor, sorted: bool) -> tf.Tensor:
    """Joins the ids of a row's elements, in pairs, into one for the row."""
    width = idx.shape[1]
    if width is None:
        return _number_rows_of_any_width(idx, sorted)
    if width == 0:
        return tf.reduce_sum(idx, 1)
    while width > 1:
        idx = tf.pad(idx, [[0, 0], [0, width % 2]])
        idx = _number_pairs(idx[:, 0::2], idx[:, 1::2], sorted)
        width = (width + 1) // 2
    return idx[:, 0]


def _number_rows_of_any_width(idx: tf.Tensor, sorted: bool) -> tf.Tensor:
    """XLA's loops keep their shapes, so the span of each id doubles instead."""
    idx = tf.pad(idx, [[0, 0], [0, 1]])  # There may be no column.
    width = tf.shape(idx)[1]
    columns = tf.range(width)

    def double(span: tf.Tensor, idx: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        following = tf.gather(idx, (columns + span) % width, axis=1)
        return 2 * span, _shaped_like(_number_pairs(idx, following, sorted), idx)

    _, idx = tf.while_loop(lambda span, _: span < width, double, (1, idx))
    return _number_each(idx[:, 0], sorted)
