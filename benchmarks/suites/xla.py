"""Calls under XLA: on the kernels, inside `portable()`, and with the stock op."""

from __future__ import annotations

import functools
import time
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.versus import builtin, check, ours
from harness.workloads import Case

import tf_unique


def _compile(function: Callable[..., Any], x: tf.Tensor) -> tuple[measure.Call, float]:
    """Returns the call, and the seconds that tracing and compiling took."""
    call = functools.partial(tf.function(lambda x: function(x), jit_compile=True), x)
    start = time.perf_counter()
    call()
    middle = time.perf_counter()
    call()
    return call, (middle - start) - (time.perf_counter() - middle)


def run(setup: Setup) -> None:
    keys = setup.keys
    table = Table(
        "Under XLA",
        [
            *("Case", "ms", "x stock op in XLA"),
            *("Time over ours outside XLA", "Time in `portable()` over stock's"),
            "Compile time in `portable()` over stock's",
        ],
    )
    cases = [("zipf", 10), ("zipf", 1), ("voxels", 10), ("columns", 100)]
    for case in (Case(name, keys // divisor) for name, divisor in cases):
        array = case.make()
        x, axis = tf.constant(array), case.axis_of(array)
        our_call = functools.partial(ours, axis=axis)
        stock, stock_compile = _compile(functools.partial(builtin, axis=axis), x)
        with tf_unique.portable():
            lowered, lowered_compile = _compile(our_call, x)
        sides: dict[str, measure.Call] = {
            "outside": functools.partial(tf.function(lambda x, f=our_call: f(x)), x),
            "inside": _compile(our_call, x)[0],
            "lowered": lowered,
            "stock": stock,
        }
        for call in sides.values():
            check(call(), builtin(x, axis))
        took = measure.race(**sides)
        table.add(
            *(case.label, 1e3 * took["inside"], took["stock"] / took["inside"]),
            *(took["inside"] / took["outside"], took["lowered"] / took["stock"]),
            lowered_compile / stock_compile,
        )
    table.summarize()
