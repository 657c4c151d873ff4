"""The cost of an eager call on 100 keys, which is nearly all around the kernel."""

from __future__ import annotations

from functools import partial

import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.versus import check
from harness.workloads import Case

import tf_unique

_KEYS = 100


def _stock_first(idx: tf.Tensor, y: tf.Tensor) -> tf.Tensor:
    return tf.math.unsorted_segment_min(tf.range(_KEYS), idx, len(y))


def _stock_duplicated(x: tf.Tensor) -> list[tf.Tensor]:
    y, idx = tf.unique(x)
    return [tf.gather(_stock_first(idx, y), idx) != tf.range(_KEYS)]


def _stock_reduce(x: tf.Tensor, data: tf.Tensor) -> list[tf.Tensor]:
    y, idx, count = tf.unique_with_counts(x)
    return [y, idx, count, tf.math.unsorted_segment_sum(data, idx, len(y))]


def _stock_groups(x: tf.Tensor) -> list[tf.Tensor]:
    y, idx, count = tf.unique_with_counts(x)
    order = tf.argsort(idx, stable=True)
    return [y, idx, tf.RaggedTensor.from_row_lengths(order, count, validate=False)]


def run(_: Setup) -> None:
    x = tf.constant(Case("zipf", _KEYS).make())
    floats, data = tf.cast(x, tf.float32), tf.ones([_KEYS])
    pairs, axis = tf.stack([x, x], 1), tf.constant([0])
    y = tf.unique(x).y
    initializer = tf.lookup.KeyValueTensorInitializer(y, tf.range(len(y)))
    table = tf.lookup.StaticHashTable(initializer, -1)
    ordered = tf.sort(x)
    unique, with_counts = partial(tf.unique, x), partial(tf.unique_with_counts, x)
    races: dict[str, tuple[measure.Call, measure.Call]] = {
        "unique": (partial(tf_unique.unique, x), unique),
        "unique, floats": (
            partial(tf_unique.unique, floats),
            partial(tf.unique, floats),
        ),
        "unique_v2": (partial(tf_unique.unique_v2, x), unique),
        "unique_v2, axis": (
            partial(tf_unique.unique_v2, pairs, 0),
            partial(tf.raw_ops.UniqueV2, x=pairs, axis=axis),
        ),
        "unique_with_counts": (partial(tf_unique.unique_with_counts, x), with_counts),
        "unique_with_counts_v2": (
            partial(tf_unique.unique_with_counts_v2, x),
            with_counts,
        ),
        "unique_all": (lambda: tf_unique.unique_all(x)[:1], with_counts),
        "unique_values": (lambda: [tf_unique.unique_values(x)], unique),
        "unique_consecutive": (
            partial(tf_unique.unique_consecutive, ordered),
            partial(tf.unique_with_counts, ordered),
        ),
        "unique_across_replicas": (
            partial(tf_unique.unique_across_replicas, x),
            with_counts,
        ),
        "unique_reduce": (
            partial(tf_unique.unique_reduce, x, data),
            partial(_stock_reduce, x, data),
        ),
        "unique_groups": (
            lambda: tf_unique.unique_groups(x)[:2],
            partial(_stock_groups, x),
        ),
        "unique_per_row": (
            lambda: [tf_unique.unique_per_row(tf.reshape(x, [2, -1])).idx],
            lambda: [
                tf.stack(
                    [tf.unique_with_counts(row).idx for row in tf.reshape(x, [2, -1])]
                )
            ],
        ),
        "index_of": (lambda: [tf_unique.index_of(x, y)], lambda: [table.lookup(x)]),
        "duplicated": (
            lambda: [tf_unique.duplicated(x)],
            partial(_stock_duplicated, x),
        ),
    }
    report = Table(
        f"Eager calls on {_KEYS} keys, against stock ops with the same result",
        ["Call", "Microseconds", "x stock"],
    )
    for name, (ours, stock) in races.items():
        check(map(np.asarray, ours()), stock())
        own, other = measure.race(own=ours, other=stock).values()
        report.add(name, 1e6 * own, other / own)
    report.summarize()
