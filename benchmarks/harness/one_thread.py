"""Gives eager ops one thread, by the same switch that tf.data uses."""

from __future__ import annotations

import ctypes

import tensorflow as tf

from harness import measure

_FRAMEWORK = ctypes.CDLL(f"{tf.sysconfig.get_lib()}/libtensorflow_framework.so.2")
_set_most_threads = _FRAMEWORK["_ZN10tensorflow26SetPerThreadMaxParallelismEi"]
_NO_LIMIT = 1_000_000


def timer(call: measure.Call) -> measure.Timer:
    """As `measure.timer`."""
    time_calls = measure.timer(call)

    def time_alone(count: int) -> float:
        _set_most_threads(1)
        try:
            return time_calls(count)
        finally:
            _set_most_threads(_NO_LIMIT)

    return time_alone
