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


def _in_graphs(columns: dict[str, tf.Tensor]) -> None:
    """A graph holds the ops for every device, so a visible GPU changes nothing."""
    table = Table(
        "Two columns of numbers", ["Call", "ms", "Time in a graph, over eager"]
    )
    calls: dict[str, Any] = {
        "unique": tf_unique.unique,
        "duplicated": tf_unique.duplicated,
        "index_of": lambda x: tf_unique.index_of(x, x),
    }
    for name, call in calls.items():
        eager, traced = measure.race(
            eager=functools.partial(call, columns),
            traced=functools.partial(tf.function(call), columns),
        ).values()
        table.add(f"`{name}`", 1e3 * eager, traced / eager)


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
    _in_graphs({name: columns[name] for name in ("id", "price")})
