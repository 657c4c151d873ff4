"""Merges the distinct keys that each replica finds."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls.arguments import INEXACT_DTYPES
from tf_unique._calls.call import Call
from tf_unique._calls.results import Outputs, UniqueWithCounts
from tf_unique._calls.text import as_strings
from tf_unique._replicas import exchange
from tf_unique._tensors import checks, derivatives, placement
from tf_unique._tensors.axes import Slicing

_PARAMETER_SERVERS = (
    tf.distribute.ParameterServerStrategy,
    tf.compat.v1.distribute.experimental.ParameterServerStrategy,
)


class Joined(NamedTuple):
    """The distinct keys of each replica, one replica after another."""

    keys: Any
    counts: tf.Tensor
    own: Outputs  # Of the unique of this replica's keys, in int64.
    start: tf.Tensor  # Where its distinct keys lie among all.


def has_parameter_servers() -> bool:
    return isinstance(tf.distribute.get_strategy(), _PARAMETER_SERVERS)


def other_replicas(caller: str) -> tf.distribute.ReplicaContext | None:
    """Returns `None` if this replica is the only one."""
    if has_parameter_servers():
        raise ValueError(
            f"{caller} cannot run under ParameterServerStrategy, whose workers do not "
            "take steps together, and so have no keys to join. Use a mirrored "
            "strategy, or dedup each worker's keys alone."
        )
    replicas = tf.distribute.get_replica_context()
    return replicas if replicas and replicas.num_replicas_in_sync > 1 else None


def join(replicas: tf.distribute.ReplicaContext, call: Call) -> Joined:
    """Dedups on this replica, and exchanges the results with all others."""
    unsorted = call.options._replace(sorted=False, out_idx=tf.int64)
    own = choice.run(call._replace(options=unsorted))
    columns = tf.nest.flatten(own.y)
    movables = [placement.movable(column) for column in columns]
    slicings = [Slicing(m, 0 if call.axis is None else call.axis) for m in movables]
    elements = [tf.reshape(s.to_rows(m), [-1]) for s, m in zip(slicings, movables)]
    lengths, counts, *elements = exchange.all_gather(
        replicas, [tf.size(own.count, tf.int64)[None], own.count, *elements]
    )
    total = tf.reduce_sum(lengths)
    keys = [
        placement.restored(s.from_rows(tf.reshape(e, [total, s.width])), column.dtype)
        for s, e, column in zip(slicings, elements, columns)
    ]
    start = tf.reduce_sum(lengths[: replicas.replica_id_in_sync_group])
    return Joined(tf.nest.pack_sequence_as(own.y, keys), counts, own, start)


def run(call: Call) -> UniqueWithCounts:
    """Dedups what all replicas found."""
    replicas = other_replicas("unique_across_replicas")
    if any(isinstance(x, tf.RaggedTensor) for x in tf.nest.flatten(call.x)):
        raise TypeError("unique_across_replicas cannot take ragged rows as its keys")
    if isinstance(call.x, dict) or call.x.dtype in INEXACT_DTYPES:
        columns = tf.nest.map_structure(as_strings, call.x)
        call = call._replace(x=tf.nest.map_structure(derivatives.without, columns))
    if replicas is None:
        alone = choice.run(call)
        return UniqueWithCounts(alone.y, alone.idx, alone.count)

    joined = join(replicas, call)
    merged = choice.run(call._replace(x=joined.keys))
    totals = choice.backend().reduce(joined.counts, "sum", merged.idx, merged.count)
    if call.options.out_idx == tf.int32:
        most = tf.reduce_max(totals)
        message = "out_idx must be tf.int64, for a key occurs this often:"
        totals = checks.after(
            [checks.check(most <= tf.int32.max, message, most)], totals
        )
    return UniqueWithCounts(
        merged.y,
        tf.gather(merged.idx, joined.start + joined.own.idx),
        tf.cast(totals, call.options.out_idx),
    )
