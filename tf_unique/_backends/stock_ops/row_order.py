"""Ranks the rows of a matrix in ascending order, as a quicksort would.

Rows that still tie form a group. Each round compares them with one of theirs, the
pivot, and sorts them by where and how they first differ from it. So a round reads the
matrix once, sorts a number for each row, and few rounds are needed at any width.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
import tensorflow as tf

from tf_unique._backends.stock_ops.row_hashes import scrambled_positions


def ranks_of(
    codes: tf.Tensor, rank_each: Callable[[tf.Tensor], tf.Tensor]
) -> tf.Tensor:
    """Returns dense int32 ranks. `rank_each` does that for a vector of int64."""
    codes = tf.pad(codes, [[0, 0], [0, 1]])  # Equal rows first "differ" here.
    count, width = tf.shape(codes)[0], tf.shape(codes)[1]
    flat, rows, columns = tf.reshape(codes, [-1]), tf.range(count), tf.range(width)
    priorities = scrambled_positions(count)

    def least_in_group(values: tf.Tensor, ranks: tf.Tensor) -> tf.Tensor:
        return tf.gather(tf.math.unsorted_segment_min(values, ranks, count), ranks)

    def rank_pairs(left: tf.Tensor, right: tf.Tensor) -> tf.Tensor:
        high = tf.cast(left, tf.int64) * np.int64(2**32)
        return rank_each(high + tf.cast(right, tf.int64))

    def compare(ranks: tf.Tensor) -> list[tf.Tensor]:
        is_pivot = tf.equal(priorities, least_in_group(priorities, ranks))
        pivots = least_in_group(tf.where(is_pivot, rows, count), ranks)
        differs = tf.not_equal(codes, tf.gather(codes, pivots))
        places = tf.reduce_min(tf.where(differs, columns, width - 1), 1)
        for vector in (ranks, pivots, places):
            vector.set_shape(codes.shape[:1])
        return [ranks, pivots, places]

    def split(
        ranks: tf.Tensor, pivots: tf.Tensor, places: tf.Tensor
    ) -> list[tf.Tensor]:
        own, theirs = (tf.gather(flat, i * width + places) for i in (rows, pivots))
        # The sooner a row differs from the pivot, the further from it it belongs.
        distances = width - 1 - places
        sides = tf.where(own < theirs, -distances, distances)
        return compare(rank_pairs(rank_pairs(ranks, sides), rank_each(own)))

    return tf.while_loop(
        lambda _, __, places: tf.reduce_any(places < width - 1),
        split,
        compare(tf.zeros_like(rows)),
    )[0]
