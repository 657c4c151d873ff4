"""Calls as input pipelines make them: small, on one thread, or on a busy machine."""

from __future__ import annotations

import functools
import itertools
import statistics
import subprocess
import sys
from collections.abc import Iterator

import measure
import numpy as np
import one_thread
import tensorflow as tf
import versus
import workloads
from report import Table
from workloads import Array, Case

_CATEGORIES = [
    # Keys, bytes each, and distinct keys.
    *[(50_000, 12, 50), (100_000, 36, 100), (100_000, 100, 10)],
    *[(20_000, 500, 20), (1000, 20_000, 1000)],
]


def _timers(x: Array, axis: int | None) -> dict[str, measure.Timer]:
    tensor = tf.constant(x)
    ours = functools.partial(versus.ours, tensor, axis)
    builtin = functools.partial(versus.builtin, tensor, axis)
    versus.check(ours(), builtin())
    return {
        "built-in": measure.timer(builtin),
        "alone": one_thread.timer(ours),
        "all": measure.timer(ours),
    }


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


def categories(keys: int) -> None:
    columns = ["Case", "ms", "x built-in, on one thread", "x built-in"]
    table = Table("Category strings, and a few long slices", columns)
    for label, x, axis in _category_inputs(keys / 1e6):
        builtin, alone, together = measure.medians(_timers(x, axis)).values()
        table.add(label, 1e3 * alone, builtin / alone, builtin / together)
    table.summarize()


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


def sweep(keys: int) -> None:
    """Looks for inputs on which we lose, and prints them, or the five worst."""
    leads: dict[str, list[float]] = {}
    for label, x, axis in _sweep_inputs(keys):
        builtin, *ours = measure.medians(_timers(x, axis), rounds=5).values()
        leads[label] = [builtin / seconds for seconds in ours]
    losses = sum(min(pair) < 1 for pair in leads.values())
    columns = ["Case", "x built-in, on one thread", "x built-in"]
    table = Table(f"The worst of {len(leads)} cases, with {losses} losses", columns)
    for label in sorted(leads, key=lambda label: min(leads[label]))[: max(losses, 5)]:
        table.add(label, *leads[label])


def busy_machine(keys: int) -> None:
    """Single calls while another process spins: the mean, which stalls would raise."""
    columns = ["Case", "Median ms", "99th percentile ms", "x built-in, in the mean"]
    table = Table("Beside a process that spins", columns)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            for case in workloads.batch_cases(keys)[-8:]:
                _add_busy_row(table, case)
        finally:
            spinner.kill()
    table.summarize()


def _add_busy_row(table: Table, case: Case) -> None:
    timers = _timers(case.make(), None)
    ours: list[float] = []
    builtin: list[float] = []
    for _ in range(10):
        ours += [timers["all"](1) for _ in range(50)]
        builtin += [timers["built-in"](1) for _ in range(10)]
    median, slow = 1e3 * np.percentile(ours, [50, 99])
    table.add(
        case.label, median, slow, statistics.mean(builtin) / statistics.mean(ours)
    )
