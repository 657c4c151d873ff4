"""Other libraries' unique, with values and inverse. Absent ones are skipped."""

from __future__ import annotations

import contextlib
import importlib.util
import tempfile
from collections.abc import Iterator
from pathlib import Path

import measure
import numpy as np
import workers
from workloads import Array


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


@contextlib.contextmanager
def on_cpu(x: Array, axis: int | None) -> Iterator[dict[str, measure.Timer]]:
    """Each peer gets the input in its own format, and converting is not timed."""
    native = x.astype(bytes) if x.dtype == object else x
    calls = {"NumPy": lambda: np.unique(native, return_inverse=True, axis=axis)}
    if axis is None and is_installed("pandas"):
        import pandas

        calls["pandas"] = lambda: pandas.factorize(x)
    if axis is None and is_installed("pyarrow"):
        import pyarrow.compute

        array = pyarrow.array(x)
        calls["Arrow"] = lambda: pyarrow.compute.dictionary_encode(array)
    yield {name: measure.timer(call) for name, call in calls.items()}


@contextlib.contextmanager
def on_gpu(x: Array, axis: int | None) -> Iterator[dict[str, measure.Timer]]:
    """Each peer runs in a process of its own, as its CUDA differs."""
    with contextlib.ExitStack() as stack:
        file = Path(stack.enter_context(tempfile.TemporaryDirectory())) / "x.npy"
        np.save(file, x)
        timers: dict[str, measure.Timer] = {}
        for peer in filter(is_installed, ["torch", "cupy"]):
            if peer == "cupy" and axis is not None:
                continue  # It compares slices one by one on the host.
            worker = workers.worker("gpu_peer.py", [peer, file, axis])
            if timer := stack.enter_context(worker):
                timers[peer] = timer
        yield timers
