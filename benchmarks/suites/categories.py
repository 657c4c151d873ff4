"""Strings of few kinds, and a few long slices, on one thread and on all."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from harness import measure, versus, workloads
from harness.measure import Setup
from harness.report import Table
from harness.workloads import Array

_CATEGORIES = [
    # Keys, bytes each, and distinct keys.
    *[(50_000, 12, 50), (100_000, 36, 100), (100_000, 100, 10)],
    *[(20_000, 500, 20), (1000, 20_000, 1000)],
]


def _category_inputs(scale: float) -> Iterator[tuple[str, Array, int | None]]:
    random = np.random.default_rng(0)

    def texts(keys: int, width: int, kinds: int, place: str = ">") -> Array:
        return workloads.categories(
            random, max(int(scale * keys), 2), width, kinds, place
        )

    for keys, width, kinds in _CATEGORIES:
        x = texts(keys, width, kinds)
        yield f"{len(x):,} of {width:,} bytes, {kinds:,} distinct", x, None
    yield "200 bytes that differ in the middle", texts(50_000, 200, 50, "^"), None
    names = [random.bytes(size) for size in random.integers(3, 40, 300)]
    yield (
        "3 to 39 bytes",
        workloads.drawn_from(random, np.array(names, object), int(scale * 50_000)),
        None,
    )
    pairs = np.stack([texts(50_000, 12, 50), texts(50_000, 36, 5)], 1)
    yield "pairs of strings, axis 0", pairs, 0
    long = random.integers(256, size=[int(scale * 2e6), 2], dtype=np.uint8)
    yield f"{list(long.shape)} uint8, axis 1", long, 1
    yield "the same, with both columns twice", np.tile(long, 2), 1


def run(setup: Setup) -> None:
    keys = setup.keys
    columns = ["Case", "ms", "x built-in, on one thread", "x built-in"]
    table = Table("Category strings, and a few long slices", columns)
    for label, x, axis in _category_inputs(keys / 1e6):
        builtin, alone, together = measure.medians(versus.by_threads(x, axis)).values()
        table.add(label, 1e3 * alone, builtin / alone, builtin / together)
    table.summarize()
