"""Adds the keys of all replicas to the vocabulary of each worker."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique._calls.call import Wants, on_axis
from tf_unique._calls.options import Options
from tf_unique._calls.results import Added
from tf_unique._replicas import merge
from tf_unique._streams.table import Table
from tf_unique._tensors import placement


def add(table: Table, columns: list[tf.Tensor]) -> Added:
    """As `table.add`. Only each replica's distinct keys and their counts are sent."""
    replicas = merge.other_replicas("add_across_replicas")
    if replicas is None:
        return table.add(columns)

    shape, rows = table.spec.as_rows(columns)
    # NaNs stay apart here, and the table merges them if that is its rule.
    call = on_axis(dict(enumerate(rows)), 0, Options(), Wants(indices=True, count=True))
    joined = merge.join(replicas, call)

    def add_once(strategy: tf.distribute.Strategy, *inputs: Any) -> Added:
        """The replicas of a worker share its vocabulary, and bring the same keys."""
        keys, counts = strategy.experimental_local_results(inputs)[0]
        return table.add(tf.nest.flatten(keys), counts)

    added = replicas.merge_call(add_once, (joined.keys, joined.counts))
    own = joined.own
    places = joined.start + own.idx
    positions = tf.range(tf.size(own.idx, tf.int64))
    is_first_here = tf.equal(tf.gather(own.indices, own.idx), positions)
    return Added(
        placement.reshape(tf.gather(added.idx, places), shape),
        tf.reshape(tf.gather(added.is_first, places) & is_first_here, shape),
    )
