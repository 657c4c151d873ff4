"""Many dtypes and sizes, in search of inputs on which we lose."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np
from harness import measure, versus, workloads
from harness.measure import Setup
from harness.report import Table
from harness.workloads import Array


def _sweep_inputs(largest: int) -> Iterator[tuple[str, Array, int | None]]:
    random = np.random.default_rng(0)
    sizes = [keys for keys in (2**12, 2**15, 2**18) if keys <= largest]
    for keys, share in itertools.product(sizes, [0, 0.01, 0.3, 1]):
        kinds = max(int(share * keys), 2)
        about = f"{keys:,} keys from {kinds:,}"
        picks = random.permutation(keys) % kinds
        numbers = workloads.scatter(picks + 1)
        yield f"bool, {about}", picks % 2 == 0, None
        for dtype in ("int8", "int16", "int32", "int64"):
            yield f"{dtype}, {about}", numbers.astype(dtype), None
        for dtype in ("float16", "float32", "float64"):
            yield (
                f"{dtype}, {about}",
                (1 + random.random(kinds)).astype(dtype)[picks],
                None,
            )
        for width in (5, 12, 24, 64, 300):
            texts = workloads.categories(random, keys, width, kinds, "^")
            yield f"strings of {width} bytes, {about}", texts, None
        for width in (2, 16):
            rows = workloads.distinct(random, kinds * width).reshape(kinds, width)
            yield f"rows of {width} int64, {about}", rows[picks], 0


def run(setup: Setup) -> None:
    """Looks for inputs on which we lose, and prints them, or the five worst."""
    keys = setup.keys
    leads: dict[str, list[float]] = {}
    for label, x, axis in _sweep_inputs(keys):
        builtin, *ours = measure.medians(versus.by_threads(x, axis), rounds=5).values()
        leads[label] = [builtin / seconds for seconds in ours]
    losses = sum(min(pair) < 1 for pair in leads.values())
    columns = ["Case", "x built-in, on one thread", "x built-in"]
    table = Table(f"The worst of {len(leads)} cases, with {losses} losses", columns)
    for label in sorted(leads, key=lambda label: min(leads[label]))[: max(losses, 5)]:
        table.add(label, *leads[label])
