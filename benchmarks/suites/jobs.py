"""Whole jobs inside `tf.function`: unique, and the step that follows it."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf
from harness import measure, versus
from harness.measure import Setup
from harness.report import Table
from harness.scratch import scratch_bytes
from harness.workloads import Case

import tf_unique

RUNS_ON_GPU = True

Function = Callable[..., Any]


_AGAINST = ["x stock TensorFlow", "x our unique, then stock"]


class Job(NamedTuple):
    case: Case
    columns: int
    reduction: str
    dtype: tf.DType = tf.float32

    @property
    def label(self) -> str:
        data = f"{self.columns} {self.dtype.name}"
        return f"{self.case.label}, {self.reduction} of {data}"


def _stock_unique(x: tf.Tensor, axis: int | None) -> Any:
    """Packs each row of small ids into one, which is far faster than UniqueV2."""
    if axis is None:
        return tf.unique(x)
    base = tf.cast(tf.reduce_max(x), tf.int64) + 1
    weights = base ** tf.range(x.shape[1], dtype=tf.int64)
    packed, idx = tf.unique(tf.reduce_sum(tf.cast(x, tf.int64) * weights, 1))
    return tf.cast(packed[:, None] // weights % base, x.dtype), idx


_UNIQUES = [_stock_unique, versus.ours]


def _jobs(keys: int) -> dict[str, list[Job]]:
    return {
        "the five jobs": [
            Job(Case("zipf", keys * 3 // 10), 64, "sum"),
            Job(Case("zipf", keys), 16, "sum"),
            Job(Case("zipf", keys), 1, "sum"),
            Job(Case("voxels", keys), 4, "max"),
            Job(Case("edges", keys), 1, "sum"),
        ],
        "other inputs": [
            Job(Case("half padding", keys), 1, "sum"),
            Job(Case("half padding", keys), 24, "mean"),
            Job(Case("few", keys), 1, "min", tf.int64),
            Job(Case("padding", keys), 3, "sum", tf.float64),
            Job(Case("distinct", keys), 2, "sum"),
            Job(Case("sorted", keys), 8, "max", tf.float16),
            Job(Case("dense", keys // 20), 32, "sum"),
        ],
    }


def run(setup: Setup) -> None:
    keys, device = setup.keys, setup.device
    with tf.device(f"{device}:0"):
        for title, jobs in _jobs(keys).items():
            _reductions(f"`unique_reduce` on {title}", jobs, device)
        every_job = [job for jobs in _jobs(keys).values() for job in jobs]
        floats = [job for job in every_job if job.dtype.is_floating]
        _with_gradients(floats, device)
        _groups(list(dict.fromkeys(job.case for job in every_job)), device)


def _race(
    functions: list[Function], inputs: list[tf.Tensor], device: str
) -> list[float]:
    """Checks the first function against the second. Returns its ms, and its leads."""
    calls = [
        functools.partial(tf.function(f, autograph=False), *inputs) for f in functions
    ]
    for actual, expected in zip(calls[0](), calls[1]()):
        np.testing.assert_allclose(actual, expected, rtol=1e-6)
    wait = tf.test.experimental.sync_devices if device == "GPU" else lambda: None
    own, *others = measure.medians(
        {str(i): measure.timer(call, wait) for i, call in enumerate(calls)}
    ).values()
    return [1e3 * own, *(other / own for other in others)]


def _prepare(job: Job) -> tuple[list[Function], list[tf.Tensor]]:
    """Returns our way and the two others, and their inputs."""
    x = job.case.make()
    axis = job.case.axis_of(x)
    # Whole numbers have exact sums, which can be compared.
    shape = [len(x), job.columns] if job.columns > 1 else [len(x)]
    data = np.random.default_rng(1).integers(-1000, 1000, shape)

    def ours(x: tf.Tensor, data: tf.Tensor) -> Any:
        result = tf_unique.unique_reduce(x, data, job.reduction, axis)
        return result.y, result.reduced

    def by_hand(unique: Function, x: tf.Tensor, data: tf.Tensor) -> Any:
        y, idx = unique(x, axis)
        segment_op = getattr(tf.math, f"unsorted_segment_{job.reduction}")
        return y, segment_op(data, idx, tf.shape(y)[0])

    others = [functools.partial(by_hand, unique) for unique in _UNIQUES]
    inputs = [versus.place(x), versus.place(data.astype(job.dtype.as_numpy_dtype))]
    return [ours, *others], inputs


def _reductions(title: str, jobs: list[Job], device: str) -> None:
    table = Table(title, ["Job", "ms", *_AGAINST, "Scratch bytes a key"])
    for job in jobs:
        functions, (x, data) = _prepare(job)
        scratch = scratch_bytes(functions[0], f"{device}:0", x.numpy(), data.numpy())
        table.add(job.label, *_race(functions, [x, data], device), scratch / len(x))
    table.summarize()


def _with_gradients(jobs: list[Job], device: str) -> None:
    def both_passes(function: Function, x: tf.Tensor, data: tf.Tensor) -> Any:
        with tf.GradientTape() as tape:
            tape.watch(data)
            y, reduced = function(x, data)
        return y, tape.gradient(reduced, data, output_gradients=reduced)

    table = Table("`unique_reduce`, forward and backward", ["Job", "ms", *_AGAINST])
    for job in jobs:
        functions, inputs = _prepare(job)
        passes: list[Function] = [functools.partial(both_passes, f) for f in functions]
        table.add(job.label, *_race(passes, inputs, device))
    table.summarize()


def _groups(cases: list[Case], device: str) -> None:
    def ours(axis: int | None, x: tf.Tensor) -> Any:
        y, _, positions = tf_unique.unique_groups(x, axis)
        return y, positions.values

    def by_hand(unique: Function, axis: int | None, x: tf.Tensor) -> Any:
        y, idx = unique(x, axis)
        return y, tf.argsort(idx, stable=True)

    table = Table("`unique_groups`, against `tf.argsort`", ["Case", "ms", *_AGAINST])
    for case in cases:
        x = case.make()
        ways: list[Function] = [
            ours,
            *(functools.partial(by_hand, u) for u in _UNIQUES),
        ]
        ways = [functools.partial(way, case.axis_of(x)) for way in ways]
        table.add(case.label, *_race(ways, [versus.place(x)], device))
    table.summarize()
