"""The inputs of the benchmarks. Each is made anew from a fixed seed."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import numpy.typing as npt

Array = npt.NDArray[Any]
Random = np.random.Generator


def scatter(values: Array) -> Array:
    """Spreads small numbers over all of int64, and keeps them distinct."""
    return (values.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)).view(np.int64)


def zipf(random: Random, limit: int, shape: Any) -> Array:
    return (limit ** random.random(shape)).astype(np.int64)


def distinct(random: Random, n: int) -> Array:
    return random.integers(-(2**63), 2**63, n)


def strings(pattern: bytes, numbers: Array) -> Array:
    return np.array([pattern % number for number in numbers.tolist()], object)


def drawn_from(random: Random, pool: Array, n: int) -> Array:
    return pool[random.integers(len(pool), size=n)]


def _vectors(random: Random, n: int) -> Array:
    return drawn_from(random, random.normal(size=[n // 10, 64]).astype(np.float32), n)


def _halves(first: str, second: str) -> Callable[[Random, int], Array]:
    return lambda r, n: np.append(MAKERS[first](r, n // 2), MAKERS[second](r, n // 2))


_URL = b"https://www.example.org/catalogue/products/item/%09d.html"

MAKERS: dict[str, Callable[[Random, int], Array]] = {
    "few": lambda r, n: scatter(r.integers(1000, size=n)),
    "zipf": lambda r, n: scatter(zipf(r, n, n)),
    "dense": lambda r, n: r.integers(max(n // 10, 1), size=n),
    "distinct": distinct,
    "floats": lambda r, n: drawn_from(r, r.normal(size=n // 10).astype(np.float32), n),
    "words": lambda r, n: strings(b"w%d", zipf(r, n, n)),
    "urls": lambda r, n: strings(_URL, zipf(r, n, n)),
    "voxels": lambda r, n: r.integers(64, size=[n, 3], dtype=np.int32),
    "edges": lambda r, n: zipf(r, 10_000, [n, 2]),
    "vectors": _vectors,
    "columns": lambda r, n: np.ascontiguousarray(_vectors(r, n).T),
    # Real inputs are not always like those.
    "uint8": lambda r, n: r.integers(256, size=n, dtype=np.uint8),
    "int16": lambda r, n: r.integers(-(2**15), 2**15, n, np.int16),
    "int32 zipf": lambda r, n: scatter(zipf(r, n, n)).astype(np.int32),
    "float64": lambda r, n: drawn_from(r, r.normal(size=n // 4), n),
    "sorted": lambda r, n: np.sort(scatter(zipf(r, n, n))),
    "nearly sorted": lambda r, n: np.sort(distinct(r, n)) ^ (r.random(n) < 0.01) << 60,
    "strided": lambda r, n: r.integers(n // 4, size=n) * 4096,
    "padding": lambda r, n: np.zeros(n, np.int64),
    "half padding": _halves("zipf", "padding"),
    "few, then distinct": _halves("few", "distinct"),
    "distinct, then few": _halves("distinct", "few"),
    "dense with an outlier": lambda r, n: np.append(MAKERS["dense"](r, n - 1), 2**62),
}


class Case(NamedTuple):
    name: str
    keys: int

    def make(self) -> Array:
        return MAKERS[self.name](np.random.default_rng(0), self.keys)

    @property
    def label(self) -> str:
        if self.keys > 1 and self.keys & (self.keys - 1) == 0:
            return f"{self.name} 2^{self.keys.bit_length() - 1}"
        return f"{self.name} {self.keys:.0e}".replace("e+0", "e")

    def axis_of(self, x: Array) -> int | None:
        return None if x.ndim == 1 else int(self.name == "columns")


ID_KINDS = ["few", "zipf", "dense", "distinct"]
IRREGULAR_KINDS = [
    *("uint8", "int16", "int32 zipf", "float64", "sorted", "nearly sorted", "strided"),
    *("half padding", "few, then distinct", "distinct, then few"),
    "dense with an outlier",
]


def id_cases(middle: int) -> list[Case]:
    sizes = [middle // 10, middle, middle * 10]
    return [Case(kind, keys) for keys in sizes for kind in ID_KINDS]


def batch_cases(middle: int) -> list[Case]:
    """From 2^12 to 2^18 keys, if `middle` is 1e6."""
    sizes = [max(1 << middle.bit_length() >> bits, 2) for bits in (8, 6, 4, 2)]
    return [Case(kind, keys) for keys in sizes for kind in ID_KINDS]


def categories(
    random: Random, n: int, width: int, kinds: int, place: str = ">"
) -> Array:
    """Returns strings that differ in a number. `place` aligns it, as in `format`."""
    pool = [f"{number:_{place}{width}x}".encode() for number in range(kinds)]
    return np.array(pool, object)[random.permutation(n) % kinds]


def slice_cases(middle: int) -> list[Case]:
    narrow = [Case("voxels", middle), Case("edges", middle)]
    return [*narrow, Case("vectors", middle // 10), Case("columns", middle // 10)]


def records(random: Random, n: int) -> dict[str, Array]:
    return {
        "id": MAKERS["zipf"](random, n),
        "kind": categories(random, n, width=12, kinds=50),
        "price": drawn_from(random, random.normal(size=8).astype(np.float32), n),
    }


def sequences(random: Random, n: int, longest: int) -> tuple[Array, Array]:
    """Returns the values and lengths of token lists, a third of which are distinct."""
    pool = [
        random.integers(50_000, size=length, dtype=np.int32)
        for length in random.integers(1, longest + 1, size=max(n // 3, 1))
    ]
    rows = [pool[at] for at in random.permutation(n) % len(pool)]
    return np.concatenate(rows), np.array([*map(len, rows)])
