"""`index_of`, against hash tables that are built for the call."""

from __future__ import annotations

import functools

import numpy as np
import tensorflow as tf
from harness import measure, peers, versus
from harness.measure import Setup
from harness.report import Table
from harness.workloads import distinct, drawn_from

import tf_unique


def run(setup: Setup) -> None:
    ids = setup.keys
    table = Table("`index_of`", ["Case", "ms", "x fastest peer", "Fastest peer"])
    random = np.random.default_rng(0)
    keys, absent = distinct(random, ids // 10), distinct(random, ids // 10)
    dense = random.permutation(ids // 10)
    for label, x, among in [
        ("all present", drawn_from(random, keys, ids), keys),
        ("half present", drawn_from(random, np.append(keys, absent), ids), keys),
        ("dense ids", drawn_from(random, dense, ids), dense),
    ]:
        own = functools.partial(
            tf.function(tf_unique.index_of), *map(tf.constant, (x, among))
        )
        others = peers.lookups(x, among)
        versus.check([own()], [others["StaticHashTable"]()])
        seconds = measure.race(own=own, **others)
        ours = seconds.pop("own")
        fastest = min(seconds, key=seconds.__getitem__)
        label = f"{len(x):,} ids in {len(among):,}, {label}"
        table.add(label, 1e3 * ours, seconds[fastest] / ours, fastest)
    table.summarize()
