"""Other libraries' unique, with values and inverse. Absent ones are skipped."""

from __future__ import annotations

import contextlib
import importlib.util
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import tensorflow as tf

from harness import measure, workers
from harness.workloads import Array


def is_installed(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def _suits_fastremap(x: Array) -> bool:
    """Version 1.21 crashes on int16 keys that span their type."""
    return x.dtype.kind in "iu" and x.dtype not in (np.int8, np.int16)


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
    if axis is None and _suits_fastremap(x) and is_installed("fastremap"):
        import fastremap

        calls["fastremap"] = lambda: fastremap.unique(x, return_inverse=True)
    if axis is None and x.dtype != object and is_installed("torch"):
        import torch

        tensor = torch.from_numpy(x)
        calls["PyTorch"] = lambda: torch.unique(tensor, return_inverse=True)
    if axis is not None:
        calls.update(_on_slices(x, axis))
    yield {name: measure.timer(call) for name, call in calls.items()}


def _on_slices(x: Array, axis: int) -> dict[str, measure.Call]:
    """The tables get a column for each part of a key.

    pandas gives the inverse alone, Arrow the values alone, and Polars the values with
    their members. Each is less than the job, and so flatters the peer.
    """
    parts = np.ascontiguousarray(np.moveaxis(x, axis, -1))
    columns = {str(i): part for i, part in enumerate(parts)}
    names = list(columns)
    calls: dict[str, measure.Call] = {}
    if is_installed("pandas"):
        import pandas

        frame = pandas.DataFrame(columns)
        calls["pandas"] = lambda: frame.groupby(names, sort=False).ngroup()
    if is_installed("pyarrow"):
        import pyarrow

        table = pyarrow.table(columns)
        calls["Arrow"] = lambda: table.group_by(names).aggregate([])
    if is_installed("polars"):
        import polars

        rows = polars.DataFrame(columns).with_row_index()
        calls["Polars"] = lambda: rows.group_by(names).agg("index")
    if is_installed("torch"):
        import torch

        tensor = torch.from_numpy(x)
        calls["PyTorch"] = lambda: torch.unique(tensor, return_inverse=True, dim=axis)
    return calls


def values_alone(x: Array) -> dict[str, measure.Call]:
    """Returns the peers that need no inverse, and use every core."""
    calls: dict[str, measure.Call] = {}
    if is_installed("polars"):
        import polars

        calls["Polars"] = polars.Series(x).unique
    if is_installed("duckdb"):
        import duckdb

        database = duckdb.connect()
        database.register("given", {"key": x})
        database.execute("CREATE TABLE keys AS SELECT * FROM given")
        calls["DuckDB"] = lambda: database.execute(
            "SELECT DISTINCT key FROM keys"
        ).fetchnumpy()
    return calls


def lookups(x: Array, keys: Array) -> dict[str, measure.Call]:
    """Returns ways to find the place of each of `x` in `keys`, building included."""
    ids, known = tf.constant(x), tf.constant(keys)

    def hash_table() -> tf.Tensor:
        places = tf.lookup.KeyValueTensorInitializer(
            known, tf.range(len(keys), dtype=tf.int64)
        )
        table = tf.lookup.StaticHashTable(places, -1, experimental_is_anonymous=True)
        return table.lookup(ids)

    calls = {"StaticHashTable": hash_table}
    if is_installed("pandas"):
        import pandas

        calls["pandas"] = lambda: pandas.Index(keys).get_indexer(x)
    if is_installed("pyarrow"):
        import pyarrow.compute

        arrays = pyarrow.array(x), pyarrow.array(keys)
        calls["Arrow"] = lambda: pyarrow.compute.index_in(*arrays)
    return calls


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
            worker = workers.worker("gpu_peer", [peer, file, axis])
            if timer := stack.enter_context(worker):
                timers[peer] = timer
        yield timers
