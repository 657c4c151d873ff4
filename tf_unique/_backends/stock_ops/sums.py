"""Adds up float32 by group, in steps, so that a large group loses no precision.

One running sum of a million terms can be off by a percent. So a large group spreads its
members over slots of about 256 each, and those are added up 256 at a time.
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from tf_unique._backends.stock_ops.row_hashes import scrambled_positions

_TERMS = 256
_segment_sum = tf.math.unsorted_segment_sum


def by_group(rows: tf.Tensor, idx: tf.Tensor, count: tf.Tensor) -> tf.Tensor:
    """Returns a row for each group, and one more for the keys that are in none."""
    groups = tf.size(count) + 1
    if rows.dtype.real_dtype != tf.float32 or (idx.shape[0] or np.inf) < 2 * _TERMS:
        return _segment_sum(rows, idx, groups)
    slots = tf.pad(tf.cast(count, tf.int32) // _TERMS, [[0, 1]])
    slots = tf.where(slots > 1, slots, 0)
    ends = tf.cumsum(slots)
    starts, room = ends - slots, tf.size(idx) // _TERMS + 1

    # A hash of the position, as a group's members may come at any stride.
    hashes = scrambled_positions(tf.size(idx))
    own_slots = tf.gather(slots, idx)
    own_slot = tf.gather(starts, idx) + hashes % tf.maximum(own_slots, 1)
    sums = _segment_sum(
        rows, tf.where(own_slots > 0, groups + own_slot, idx), groups + room
    )

    places = tf.range(room)
    owners = tf.cumsum(_segment_sum(tf.ones_like(ends), ends, room))
    owners = tf.minimum(owners, groups - 1)
    first = tf.gather(starts, owners)
    partial = tf.gather(sums, groups + places)
    for _ in range(2):  # Enough for 2^31 members.
        partial = _segment_sum(partial, first + (places - first) // _TERMS, room)
    return tf.gather(sums, tf.range(groups)) + _segment_sum(partial, owners, groups)
