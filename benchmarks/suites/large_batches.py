"""Eight large batches into a `Vocabulary`, against one call on all their keys."""

from __future__ import annotations

from functools import partial

import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.streams import batches_of, our_way, whole_stream
from harness.versus import check
from harness.workloads import Case

import tf_unique


def run(setup: Setup) -> None:
    table = Table("Large batches", ["Keys", "ms", "Time over one `unique_with_counts`"])
    batch = 1 << setup.keys.bit_length()
    for kind in ("zipf", "distinct", "half padding"):
        case = Case(kind, 8 * batch)
        x = case.make()
        stream = whole_stream(our_way, [*map(tf.constant, batches_of(x, batch))])
        at_once = partial(tf_unique.unique_with_counts, tf.constant(x), tf.int64)
        check([tf.concat(stream(), 0)], [at_once().idx])
        own, other = measure.race(own=stream, other=at_once).values()
        table.add(case.label, 1e3 * own, own / other)
