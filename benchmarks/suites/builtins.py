"""TensorFlow's own ops, after `accelerate_builtins()`."""

from __future__ import annotations

from harness import processes
from harness.measure import Setup
from harness.report import Table
from harness.workloads import ID_KINDS, Case


def run(setup: Setup) -> None:
    keys = setup.keys
    table = Table(
        "After `accelerate_builtins()`",
        ["Case", "ms", "x before", "x `tf_unique.unique`"],
    )
    for case in (Case(kind, keys) for kind in ID_KINDS):
        sides = {side: (side, *case, 0) for side in ("accelerated", "stock", "ours")}
        after, before, ours = processes.race(sides).values()
        table.add(
            f"`tf.unique`, {case.label}", 1e3 * after, before / after, ours / after
        )
    batch = keys // 100 * 8
    for label, job in [
        (f"`IntegerLookup.adapt`, {Case('zipf', keys).label}", ("adapt", keys)),
        (f"`embedding_lookup_sparse` step, {batch:,} ids", ("training", batch)),
    ]:
        sides = {side: (side, *job, 0) for side in ("accelerated", "stock")}
        after, before = processes.race(sides).values()
        table.add(label, 1e3 * after, before / after, "")
