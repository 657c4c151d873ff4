"""A whole training step, against Keras, PyTorch and FBGEMM, and `Lookup.refresh`."""

from __future__ import annotations

import contextlib
import importlib.util
import statistics
import time
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from harness import measure, workers
from harness.measure import Setup
from harness.report import Table
from harness.steps import Shape
from harness.workloads import Case

import tf_unique

# Rows for a million keys, their width, the batch, and the ids of an example.
_STEPS = [(0.5, 16, 4096, 20), (2, 32, 4096, 20), (0.3, 64, 2048, 30)]
# The variant of harness/steps.py, its package, and the optimizers that it has sparse.
_PEERS = {
    "PyTorch": ("torch", "torch", ["Adam", "Adagrad"]),
    "FBGEMM": ("fbgemm", "fbgemm_gpu", ["Adagrad"]),
    "Legacy Keras": ("legacy", "tf_keras", ["Adagrad"]),
}
_ROUNDS, _BLOCK_SECONDS, _REST_SECONDS = 7, 0.25, 0.05


def _race(variants: dict[str, str], optimizer: str, shape: Shape) -> dict[str, float]:
    """Each runs a block of steps in turn, once the last one's threads are idle."""
    with contextlib.ExitStack() as stack:
        timers = {
            name: timer
            for name, variant in variants.items()
            if (
                timer := stack.enter_context(
                    workers.worker("steps", [variant, optimizer, *shape])
                )
            )
        }
        counts = {
            name: int(3 * _BLOCK_SECONDS / timers[name](3)) + 1 for name in timers
        }
        samples: dict[str, list[float]] = {name: [] for name in timers}
        for _ in range(measure.round_limit or _ROUNDS):
            for name, timer in timers.items():
                time.sleep(_REST_SECONDS)
                samples[name].append(timer(counts[name]) / counts[name])
    return {name: statistics.median(samples[name]) for name in samples}


def steps(keys: int) -> None:
    table = Table(
        "A training step, as `fit` runs it",
        [
            *("Optimizer and table", "`Embedding`, ms", "`EmbeddingBag`, ms"),
            *("Keras 3, ms", "Peers, ms"),
            *("x fastest, `Embedding`", "x fastest, `EmbeddingBag`"),
        ],
    )
    for share, width, batch, each in _STEPS:
        shape = Shape(int(share * keys), width, min(batch, keys // 100), each)
        for optimizer in ("Adam", "Adagrad"):
            peers = {
                name: variant
                for name, (variant, package, optimizers) in _PEERS.items()
                if optimizer in optimizers and importlib.util.find_spec(package)
            }
            ours = {name: name for name in ("embedding", "bag", "stock")}
            seconds = _race({**ours, **peers}, optimizer, shape)
            plain, bag, stock = map(seconds.pop, ours)
            fastest = min([stock, *seconds.values()])
            table.add(
                f"{optimizer}, {shape.rows:,} rows of {width}",
                *(1e3 * plain, 1e3 * bag, 1e3 * stock),
                ", ".join(f"{name} {1e3 * time:.3g}" for name, time in seconds.items()),
                *(fastest / plain, fastest / bag),
            )
    table.summarize()


def refreshing(keys: int) -> None:
    """The two halves of the ids share few keys, so most of the table changes."""
    halves = Case("zipf", 10 * keys).make(), Case("dense", 10 * keys).make()
    fresh, used = tf_unique.layers.Lookup(keys), tf_unique.layers.Lookup(keys)
    table, turns = tf.Variable(tf.zeros([keys, 16])), [*map(tf.constant, halves)]
    own, other = measure.race(
        own=lambda: [used.refresh(ids, table) for ids in turns],
        other=lambda: [fresh.adapt(ids) for ids in turns],
    ).values()
    report = Table("`Lookup.refresh`", ["Case", "ms", "Time over `adapt`"])
    report.add(f"{keys:,} keys from {10 * keys:,} ids", 1e3 * own / 2, own / other)


def predicting(rows: int) -> None:
    def model() -> keras.Model:
        lookup, x = tf_unique.layers.Lookup(rows), keras.Input([], dtype="int64")
        lookup.adapt(np.arange(rows - 1))
        return keras.Model(x, keras.layers.Embedding(rows, 16)(lookup(x)))

    ids, fresh, refreshed = np.arange(1024), model(), model()
    refreshed.layers[1].refresh(-1 - ids, refreshed.layers[2].weights)
    after, before = measure.race(
        after=partial(refreshed.predict_on_batch, ids),
        before=partial(fresh.predict_on_batch, ids),
    ).values()
    report = Table("`predict` after `refresh`", ["Case", "ms", "Time over before"])
    report.add(f"{rows:,} rows of 16", 1e3 * after, after / before)


def run(setup: Setup) -> None:
    steps(setup.keys)
    refreshing(setup.keys)
    predicting(setup.keys)
