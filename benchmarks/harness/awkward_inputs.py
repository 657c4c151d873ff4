"""Inputs that stall other implementations, and their harmless equals."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from harness.workloads import MAKERS, Array, Random, distinct, drawn_from

Maker = Callable[[Random, int], Array]

_STRING_BYTES = 220
_TAIL_BYTES = 8  # Enough to make strings distinct.


class Family(NamedTuple):
    """Awkward inputs, and the random distinct keys that they are held against."""

    baseline: Maker
    awkward: dict[str, Maker]
    axis: int | None = None
    is_wide: bool = False  # Such keys take much memory, so there are fewer.


def _colliding(random: Random, n: int) -> Array:
    """Ids that the kernels would all put in one slot, if their seed were zero."""
    halves = random.permutation(n)
    return halves << 32 | n - halves


def _pairs(random: Random, n: int) -> Array:
    return distinct(random, 2 * n).reshape(n, 2)


def _colliding_pairs(random: Random, n: int) -> Array:
    """Rows that the kernels would all give one hash, if their seed were zero."""
    return _pairs(random, n) * [0, 1]


def _rows(random: Random, n: int) -> Array:
    return random.standard_normal([n, 64], np.float32)


def _one_hot(random: Random, n: int) -> Array:
    return _rows(random, n) * (np.arange(64) == random.integers(64, size=[n, 1]))


def _bytes(random: Random, n: int) -> Array:
    return random.integers(256, size=[n, _STRING_BYTES], dtype=np.uint8)


def _nested_prefixes(random: Random, n: int) -> Array:
    lengths = random.integers(_STRING_BYTES - _TAIL_BYTES, size=[n, 1])
    return _bytes(random, n) * (np.arange(_STRING_BYTES) >= lengths)


def _with_prefixes(make: Maker, prefixes: int, tail: int) -> Maker:
    """Rows that differ from one of a few others only in their last elements."""

    def make_rows(random: Random, n: int) -> Array:
        rows = make(random, n)
        rows[:, :-tail] = drawn_from(random, rows[:prefixes, :-tail], n)
        return rows

    return make_rows


def _all_equal(make: Maker) -> Maker:
    return lambda random, n: make(random, 1).repeat(n, axis=0)


def _as_columns(make: Maker) -> Maker:
    return lambda random, n: np.ascontiguousarray(make(random, n).T)


def _as_strings(make: Maker) -> Maker:
    return lambda random, n: np.array(
        [row.tobytes() for row in make(random, n)], object
    )


_IDS: dict[str, Maker] = {
    "all equal": MAKERS["padding"],
    "every 2^20th": lambda r, n: r.permutation(n) << 20,
    "sorted": lambda r, n: np.sort(distinct(r, n)),
    "high bits only": lambda r, n: r.permutation(n) << 63 - n.bit_length(),
    "colliding": _colliding,
}
_VECTORS: dict[str, Maker] = {
    "all NaN": lambda r, n: np.full([n, 64], np.nan, np.float32),
    "all equal": _all_equal(_rows),
    "one prefix": _with_prefixes(_rows, 1, 2),
    "16 prefixes": _with_prefixes(_rows, 16, 2),
    "one-hot": _one_hot,
    "zeros and ones": lambda r, n: (_rows(r, n) > 0).astype(np.float32),
    "a tenth ones": lambda r, n: (r.random([n, 64]) < 0.1).astype(np.float32),
}
_STRINGS: dict[str, Maker] = {
    "all equal": _all_equal(_bytes),
    "one prefix": _with_prefixes(_bytes, 1, _TAIL_BYTES),
    "16 prefixes": _with_prefixes(_bytes, 16, _TAIL_BYTES),
    "nested prefixes": _nested_prefixes,
}

FAMILIES = {
    "ids": Family(distinct, _IDS),
    "floats": Family(
        lambda r, n: r.random(n), {"all NaN": lambda r, n: np.full(n, np.nan)}
    ),
    "pairs": Family(_pairs, {"colliding": _colliding_pairs}, axis=0),
    "id rows": Family(
        lambda r, n: distinct(r, 32 * n).reshape(n, 32),
        {"zeros and ones": lambda r, n: r.integers(2, size=[n, 32])},
        axis=0,
        is_wide=True,
    ),
    "vectors": Family(_rows, _VECTORS, axis=0, is_wide=True),
    "columns": Family(
        _as_columns(_rows),
        {name: _as_columns(make) for name, make in _VECTORS.items()},
        axis=1,
        is_wide=True,
    ),
    "strings": Family(
        _as_strings(_bytes),
        {name: _as_strings(make) for name, make in _STRINGS.items()},
        is_wide=True,
    ),
}
