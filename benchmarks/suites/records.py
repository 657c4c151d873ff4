"""Records of an id, a string and a float, against pandas."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import tensorflow as tf
from harness import measure, workloads
from harness.measure import Setup
from harness.report import Table

import tf_unique


def run(setup: Setup) -> None:
    import pandas as pd  # The other suites run without it.

    keys, table = setup.keys, Table("Records", ["Call", "ms", "x pandas", "Its call"])
    records = workloads.records(np.random.default_rng(0), keys)
    columns = {name: tf.constant(column) for name, column in records.items()}
    frame = pd.DataFrame({**records, "kind": records["kind"].astype(str)})
    races: list[tuple[str, Any, str, Any]] = [
        ("duplicated", tf_unique.duplicated, "`duplicated`", frame.duplicated),
        (
            "unique",
            lambda x: tf_unique.unique(x).idx,
            "`ngroup`",
            lambda: frame.groupby(list(frame), sort=False).ngroup(),
        ),
    ]
    for name, ours, peer, theirs in races:
        np.testing.assert_array_equal(ours(columns), theirs())
        call = functools.partial(ours, columns)
        own, other = measure.race(own=call, other=theirs).values()
        table.add(f"`{name}`, {keys:,} records", 1e3 * own, other / own, peer)
    table.summarize()
