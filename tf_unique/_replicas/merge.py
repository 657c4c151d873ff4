"""Merges the distinct keys that each replica finds."""

from __future__ import annotations

import tensorflow as tf

from tf_unique import _route
from tf_unique._call import Call, Layout, Scope
from tf_unique._replicas import exchange
from tf_unique._results import UniqueWithCounts
from tf_unique._slices import Slicing


def run(call: Call) -> UniqueWithCounts:
    """Dedups on this replica, and then dedups what all replicas found."""
    replicas = tf.distribute.get_replica_context()
    call = call._replace(x=tf.stop_gradient(call.x))
    if replicas is None or replicas.num_replicas_in_sync == 1:
        alone = _route.run(call)
        return UniqueWithCounts(alone.y, alone.idx, alone.count)

    unsorted = call.options._replace(sorted=False, out_idx=tf.int64)
    local = _route.run(call._replace(options=unsorted))
    length = tf.size(local.count, tf.int64)
    slicing = Slicing(local.y, 0 if call.axis is None else call.axis)
    lengths, counts, elements = exchange.all_gather(
        replicas,
        [length[None], local.count, tf.reshape(slicing.to_rows(local.y), [-1])],
    )

    rows = tf.reshape(elements, [tf.reduce_sum(lengths), slicing.width])
    merged = _route.run(Call(Scope.ALL, Layout.SLICES, rows, call.options, axis=0))
    y = slicing.from_rows(merged.y)
    start = tf.reduce_sum(lengths[: replicas.replica_id_in_sync_group])
    totals = tf.math.unsorted_segment_sum(counts, merged.idx, tf.shape(merged.y)[0])
    return UniqueWithCounts(
        y,
        tf.gather(merged.idx, start + local.idx),
        tf.cast(totals, call.options.out_idx),
    )
