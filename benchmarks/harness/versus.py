"""tf_unique against the built-in and the peers, on either device."""

from __future__ import annotations

import functools
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import tensorflow as tf

import tf_unique
from harness import measure, one_thread, peers
from harness.report import Table
from harness.scratch import scratch_bytes
from harness.workloads import Array, Case

OURS, ALONE, BUILTIN = "tf_unique", "tf_unique, one thread", "built-in"


def ours(x: tf.Tensor, axis: int | None, **options: Any) -> Any:
    return tf_unique.unique_v2(x, axis, **options)


def builtin(x: tf.Tensor, axis: int | None) -> Any:
    return tf.unique(x) if axis is None else tf.raw_ops.UniqueV2(x=x, axis=[axis])


def check(actual: Iterable[Any], expected: Iterable[Any]) -> None:
    for pair in zip(actual, expected):
        if not np.array_equal(*pair):
            raise AssertionError(f"The results differ: {pair}")


def place(x: Array) -> tf.Tensor:
    """Puts `x` on the current device. `tf.identity` leaves int32 on the host."""
    if x.dtype == np.int32:
        return tf.bitcast(tf.identity(x.view(np.uint32)), tf.int32)
    return tf.identity(x)


def time_all(case: Case, x: Array, device: str) -> dict[str, float]:
    """Checks our result, and returns the seconds of each library."""
    axis, is_gpu = case.axis_of(x), device == "GPU"
    find_peers = peers.on_gpu if is_gpu else peers.on_cpu
    with find_peers(x, axis) as peer_timers, tf.device(f"{device}:0"):
        tensor = place(x)
        calls = {
            OURS: functools.partial(ours, tensor, axis),
            BUILTIN: functools.partial(builtin, tensor, axis),
        }
        for algorithm in ("hash", "sort") if is_gpu else ():
            calls[algorithm] = functools.partial(
                ours, tensor, axis, algorithm=algorithm
            )
        expected = calls[BUILTIN]()
        for call in calls.values():
            check(call(), expected)
        del expected
        wait = tf.test.experimental.sync_devices if is_gpu else lambda: None
        timers = {name: measure.timer(call, wait) for name, call in calls.items()}
        if not is_gpu:
            timers[ALONE] = one_thread.timer(calls[OURS])
        return measure.medians({**timers, **peer_timers})


def _gpu_floor(x: Array, axis: int | None) -> float:
    """Returns the seconds that it takes to move the input and the outputs once."""
    with tf.device("GPU:0"):
        moved = x.nbytes + sum(t.numpy().nbytes for t in ours(place(x), axis))
        large = tf.ones([2**28])
        negate = measure.timer(lambda: -large, tf.test.experimental.sync_devices)
        return measure.medians({"": negate})[""] * moved / (2 * 4 * 2**28)


def compare(title: str, cases: Sequence[Case], device: str) -> None:
    """Prints a table of speed and memory."""
    last_columns = (
        ["hash ms", "sort ms", "times the floor"]
        if device == "GPU"
        else ["x built-in, on one thread"]
    )
    table = Table(
        title,
        [
            *("Case", "ms", "x built-in", "x fastest peer", "Fastest peer"),
            *("Scratch bytes a key", *last_columns),
        ],
    )
    for case in cases:
        x = case.make()
        axis = case.axis_of(x)
        seconds = time_all(case, x, device)
        own = seconds.pop(OURS)
        if device == "GPU":
            last_cells = [1e3 * seconds.pop("hash"), 1e3 * seconds.pop("sort")]
            last_cells.append(own / _gpu_floor(x, axis))
        else:
            last_cells = [seconds[BUILTIN] / seconds.pop(ALONE)]
        fastest = min(seconds, key=seconds.__getitem__)
        call = functools.partial(ours, axis=axis)
        table.add(
            *(case.label, 1e3 * own, seconds[BUILTIN] / own, seconds[fastest] / own),
            *(fastest, scratch_bytes(call, f"{device}:0", x) / case.keys),
            *last_cells,
        )
    table.summarize()


def by_threads(x: Array, axis: int | None) -> dict[str, measure.Timer]:
    tensor = tf.constant(x)
    own = functools.partial(ours, tensor, axis)
    stock = functools.partial(builtin, tensor, axis)
    check(own(), stock())
    return {
        "built-in": measure.timer(stock),
        "alone": one_thread.timer(own),
        "all": measure.timer(own),
    }


PEER_COLUMNS = ["Case", "ms", "x peer", "Scratch bytes a key"]


def add_race(
    table: Table, label: str, function: Any, x: Array, peer: measure.Call
) -> None:
    seconds = measure.race(ours=functools.partial(function, tf.constant(x)), peer=peer)
    scratch = scratch_bytes(function, "CPU:0", x) / x.size
    table.add(label, 1e3 * seconds["ours"], seconds["peer"] / seconds["ours"], scratch)
