"""Slices on a later axis, against moving that axis first and back."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.versus import check
from harness.workloads import drawn_from

import tf_unique

# The shape at the default size, the dtype, and the keys for each distinct one.
_WIDE = [
    ([64, 100_000], "float32", 10),
    ([512, 20_000], "float16", 10),
    ([12_000, 700], "float32", 2),
    ([100, 100_000], "uint8", 10),
    ([16, 300_000], "float32", 2),
]
_MIDDLE = [([32, 50_000, 3], "float32", 10), ([16, 20_000, 16], "float32", 10)]
_MESH = ([3, 1_000_000], "float32", 6)


def _keys(shape: list[int], dtype: str, repeats: int, scale: float) -> Any:
    """Returns them on axis 0."""
    random, count = np.random.default_rng(0), max(int(shape[1] * scale), repeats)
    size = [count // repeats, shape[0], *shape[2:]]
    pool = (
        random.integers(256, size=size)
        if dtype == "uint8"
        else random.normal(size=size)
    )
    return drawn_from(random, pool.astype(dtype), count)


def _by_transposing(x: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    order = [1, 0, *range(2, x.shape.rank)]
    y, idx = tf_unique.unique_v2(tf.transpose(x, order), 0)
    return tf.transpose(y, order), idx


def _race(keys: Any) -> tuple[str, dict[str, float]]:
    first, later = tf.constant(keys), tf.constant(keys.swapaxes(0, 1))
    check(tf_unique.unique_v2(later, 1), _by_transposing(later))
    return f"`{later.shape.as_list()}` {keys.dtype}", measure.race(
        later=partial(tf_unique.unique_v2, later, 1),
        first=partial(tf_unique.unique_v2, first, 0),
        transposing=partial(_by_transposing, later),
    )


def run(setup: Setup) -> None:
    scale = setup.keys / 10**6
    for title, cases in [("Wide columns", _WIDE), ("A middle axis", _MIDDLE)]:
        table = Table(title, ["Shape", "ms", "On axis 0, ms", "x transposing"])
        for case in cases:
            label, seconds = _race(_keys(*case, scale))
            later, first, transposing = seconds.values()
            table.add(label, 1e3 * later, 1e3 * first, transposing / later)
        table.summarize()
    label, seconds = _race(_keys(*_MESH, scale))
    table = Table(
        "Mesh vertices", ["Shape", "ms", "On axis 0, ms", "x axis 1, on axis 0"]
    )
    later, first, _ = seconds.values()
    table.add(label, 1e3 * later, 1e3 * first, later / first)
