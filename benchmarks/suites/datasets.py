"""`drop_duplicates`, against `Dataset.unique` and against the bare table."""

from __future__ import annotations

from functools import partial

import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.streams import cases
from harness.versus import check

import tf_unique


def _drain(dataset: tf.data.Dataset) -> measure.Call:
    """In batches, as Python would take longer than the dataset does for a record."""
    return lambda: tf.concat([*dataset.batch(4096)], 0)


def run(setup: Setup) -> None:
    table = Table(
        "`drop_duplicates` on batches",
        [
            "Stream",
            "ms",
            "Time over reading and `Vocabulary.add`",
            "x `Dataset.unique`",
        ],
    )
    for case, size in cases(setup.keys // 2):
        x = tf.constant(case.make())
        batches = tf.data.Dataset.from_tensor_slices(x).batch(2 * size).cache()
        firsts = tf_unique.drop_duplicates(batches, batched=True)
        check([tf.concat([*firsts], 0)], [tf.unique(x).y])

        def add_all(batches: tf.data.Dataset = batches) -> None:
            vocabulary = tf_unique.Vocabulary(batches.element_spec.dtype)
            for batch in batches:
                vocabulary.add(batch)

        stock = batches.unbatch().unique().batch(2 * size)
        own, adding, other = measure.race(
            own=partial(list, firsts), adding=add_all, other=partial(list, stock)
        ).values()
        table.add(case.label, 1e3 * own, own / adding, other / own)
    table.summarize()

    columns = ["Stream", "ns a record", "x `Dataset.unique`"]
    table = Table("`drop_duplicates` on single records", columns)
    for case, _ in cases(setup.keys // 20):
        records = tf.data.Dataset.from_tensor_slices(case.make())
        ours, stock = (
            _drain(tf_unique.drop_duplicates(records)),
            _drain(records.unique()),
        )
        check([ours()], [stock()])
        own, other = measure.race(own=ours, other=stock).values()
        table.add(case.label, 1e9 * own / case.keys, other / own)
    table.summarize()
