"""`unique_per_row` on a few long rows, against a call for each."""

from __future__ import annotations

import functools

import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.versus import check
from harness.workloads import Case

import tf_unique


def run(setup: Setup) -> None:
    keys = setup.keys
    table = Table(
        "`unique_per_row` against a `unique_with_counts` for each row, in one graph",
        ["Case", "ms", "x a call for each row"],
    )
    unit = 1 << keys.bit_length()
    shapes = [(26, unit // 256), (26, unit // 16), (64, unit // 32), (5, keys // 5)]
    for rows, length in shapes:
        x = tf.constant(Case("zipf", rows * length).make().reshape(rows, length))
        apart = tf.unstack(x)
        # Both sides return plain tensors. Rebuilding ragged ones in Python would add
        # a fixed time, which no call inside a graph pays.
        together = tf.function(
            lambda x: tf.nest.flatten(tf_unique.unique_per_row(x), True)
        ).get_concrete_function(x)
        each = tf.function(
            lambda rows: [*map(tf_unique.unique_with_counts, rows)]
        ).get_concrete_function(apart)
        y, _, idx, count, _ = together(x)
        expected = [tf.concat(parts, 0) for parts in zip(*each(apart))]
        check([y, tf.reshape(idx, [-1]), count], expected)
        own, other = measure.race(
            own=functools.partial(together, x), other=functools.partial(each, apart)
        ).values()
        table.add(f"{rows} rows of {length}", 1e3 * own, other / own)
    table.summarize()
