"""Gives equal codes equal ids, with stock ops."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends.stock_ops import row_order
from tf_unique._backends.stock_ops.row_hashes import hash_rows


def number_groups(codes: tf.Tensor, sorted: bool, is_static: bool = False) -> tf.Tensor:
    """Returns each key's id: by first occurrence, or in ascending order.

    If it `is_static`, no shape depends on the values, as `tf.vectorized_map` needs.
    """
    if codes.shape.rank == 1:
        return number_each(codes, sorted)
    if sorted and is_static:
        return _rank_rows(codes)
    idx = _number_rows_by_hash(codes)
    if not sorted:
        return idx
    count = tf.size(idx)
    leaders = tf.math.unsorted_segment_min(tf.range(count), idx, count)
    distinct = tf.gather(codes, tf.gather(leaders, tf.where(leaders < count)[:, 0]))
    return _shaped_like(tf.gather(_rank_rows(distinct), idx), idx)


def _rank_rows(codes: tf.Tensor) -> tf.Tensor:
    return row_order.ranks_of(codes, lambda values: number_each(values, sorted=True))


def number_runs(codes: tf.Tensor) -> tf.Tensor:
    """Returns each key's run of equal neighbours."""
    positions = tf.range(tf.shape(codes)[0])
    differs = tf.not_equal(codes, tf.gather(codes, tf.maximum(positions - 1, 0)))
    if differs.shape.rank == 2:
        differs = tf.reduce_any(differs, 1)
    starts = differs | tf.equal(positions, 0)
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
    """Returns `tf.unique`, whose `y` may go on beyond the groups."""
    y, idx = tf.unique(values)
    return y, of_true_keys(idx, values)


def of_true_keys(idx: tf.Tensor, keys: tf.Tensor) -> tf.Tensor:
    """XLA pads keys whose number it learns at run time, and numbers the padding too."""
    if keys.shape[0] is None:
        idx = idx[: tf.shape(keys)[0]]
    idx.set_shape(keys.shape[:1])
    return idx


def number_each(values: tf.Tensor, sorted: bool) -> tf.Tensor:
    """Returns an int32 id for each element."""
    if values.shape.rank != 1:
        flat = number_each(tf.reshape(values, [-1]), sorted)
        return _shaped_like(tf.reshape(flat, tf.shape(values)), values)
    if not sorted:
        return stock_unique(values)[1]
    # tf.argsort would negate the values, which can overflow.
    count = tf.size(values)
    descending, order = tf.math.top_k(values, count)
    larger = stock_unique(descending)[1]
    # The subtraction comes last, as TFLite cannot return an empty segment sum.
    ranks = tf.reduce_max(larger) - tf.math.unsorted_segment_sum(larger, order, count)
    return _shaped_like(ranks, values)


def _shaped_like(idx: tf.Tensor, values: tf.Tensor) -> tf.Tensor:
    idx.set_shape(values.shape)
    return idx


def _number_rows_by_hash(codes: tf.Tensor) -> tf.Tensor:
    """If a row differs from the first one with its hash, the slow way takes over."""
    idx = number_each(hash_rows(codes), sorted=False)
    count = tf.size(idx)
    leaders = tf.gather(tf.math.unsorted_segment_min(tf.range(count), idx, count), idx)
    is_exact = tf.reduce_all(tf.equal(codes, tf.gather(codes, leaders)))
    exact = tf.cond(
        is_exact, lambda: idx, lambda: number_each(_rank_rows(codes), False)
    )
    # TFLite cannot return an empty tensor that comes straight from a branch.
    return _shaped_like(tf.maximum(exact, 0), idx)
