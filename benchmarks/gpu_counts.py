"""Counts what each GPU path does, on the stand-ins. These are not times."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import tensorflow as tf
from counts import counting
from harness import workloads
from harness.report import Table
from harness.scratch import scratch_bytes
from harness.workloads import Case

import tf_unique

KEYS = 10**6
Row = tuple[str, str, Callable[..., Any], Any, int]  # Also the input and its keys.


def _placed_ahead(array: workloads.Array) -> Callable[[], Any]:
    """Keeps the copy to the device out of the counts. A graph gets the array."""
    with tf.device("GPU:0"):
        tensor = tf.identity(array)
    return lambda: tensor if tf.executing_eagerly() else array


def _rows() -> Iterator[Row]:
    def row(case: Case, label: str, function: Any, **options: Any) -> Row:
        x = case.make()
        call = functools.partial(function, axis=case.axis_of(x), **options)
        return case.label, label, call, x, case.keys

    ids = [Case(kind, KEYS) for kind in workloads.ID_KINDS]
    zipf, vectors = ids[1], Case("vectors", KEYS // 10)
    for case in [*ids, Case("padding", KEYS), *workloads.slice_cases(KEYS)]:
        yield row(case, "auto", tf_unique.unique_v2)
    for case in [*ids[1:], vectors]:
        yield row(case, "sort", tf_unique.unique_v2, algorithm="sort")
    yield row(zipf, "size", tf_unique.unique_v2, size=KEYS // 2)
    for case in (zipf, vectors):
        yield row(case, "sorted", tf_unique.unique_v2, sorted=True)
    yield row(Case("half padding", KEYS), "counts", tf_unique.unique_with_counts_v2)
    yield row(zipf, "consecutive", tf_unique.unique_consecutive)

    ones = _placed_ahead(np.ones(KEYS, np.float32))
    splits = _placed_ahead(np.arange(0, KEYS + 1, 100))

    def summed(x: tf.Tensor, axis: None) -> Any:
        return tf_unique.unique_reduce(x, ones(), axis=axis)

    def positions(x: tf.Tensor, axis: None) -> Any:
        return tf_unique.unique_groups(x, axis).positions.values

    yield row(zipf, "sum of 1 float32", summed)
    yield row(zipf, "groups", positions)

    def per_row(x: tf.Tensor) -> Any:
        ragged = tf.RaggedTensor.from_row_splits(x, splits(), validate=False)
        return tf_unique.unique_per_row(ragged).idx.values

    yield zipf.label, "ragged rows of 100", per_row, zipf.make(), KEYS


def main() -> None:
    per_key = ["Bytes", "Loads", "Atomics", "Instructions", "Scratch bytes"]
    table = Table(
        "Counts on the stand-ins, not times",
        [
            "Case",
            "Call",
            "Launches and memsets",
            "Waits",
            "Most atomics on one address",
            *(f"{c} a key" for c in per_key),
        ],
    )
    for case, label, call, x, keys in _rows():
        with tf.device("GPU:0"):
            tensor = tf.identity(x)
            with counting() as counts:
                call(tensor)
        totals = [counts.bytes, counts.loads, counts.atomics, counts.instructions]
        totals.append(scratch_bytes(call, "GPU:0", x))
        steps = counts.launches + counts.memsets
        waits = counts.waits + counts.copies_to_host
        hottest = counts.most_atomics_on_one_address
        table.add(case, label, steps, waits, hottest, *(t / keys for t in totals))


if __name__ == "__main__":
    main()
