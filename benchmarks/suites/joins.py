"""`index_of` and `isin` on slices, records, strings and floats."""

from __future__ import annotations

import itertools
from functools import partial

import numpy as np
import tensorflow as tf
from harness import measure, workloads
from harness.measure import Setup
from harness.report import Table
from harness.versus import check

import tf_unique

_OFFSETS = np.array([*itertools.product([-1, 0, 1], repeat=3)], np.int32)


def _search_packed(x: tf.Tensor, voxels: tf.Tensor) -> tf.Tensor:
    def packed(cells: tf.Tensor) -> tf.Tensor:
        x, y, z = tf.unstack(tf.cast(cells, tf.int64) + 1, axis=-1)
        return (x * 2**20 + y) * 2**20 + z

    keys, asked = packed(voxels), tf.reshape(packed(x), [-1])
    order = tf.argsort(keys)
    places = tf.minimum(tf.searchsorted(tf.gather(keys, order), asked), len(voxels) - 1)
    found = tf.gather(order, places)
    return tf.reshape(
        tf.where(tf.gather(keys, found) == asked, found, -1), x.shape[:-1]
    )


def _gather_from_grid(x: tf.Tensor, voxels: tf.Tensor) -> tf.Tensor:
    """It needs a cell for each voxel in range, with a margin for the neighbours."""
    side = tf.reduce_max(voxels) + 3

    def packed(cells: tf.Tensor) -> tf.Tensor:
        x, y, z = tf.unstack(cells + 1, axis=-1)
        return (x * side + y) * side + z

    places = tf.range(len(voxels)) + 1
    grid = tf.scatter_nd(packed(voxels)[:, None], places, [side**3]) - 1
    return tf.gather(grid, packed(x))


def _neighbours(table: Table, count: int) -> None:
    side = round((7 * count) ** (1 / 3))
    cells = np.random.default_rng(0).choice(side**3, count, replace=False)
    voxels = np.stack(np.unravel_index(cells, [side] * 3), 1).astype(np.int32)
    sides = tf.constant(voxels[:, None] + _OFFSETS), tf.constant(voxels)
    ours = partial(tf.function(partial(tf_unique.index_of, axis=0)), *sides)
    for peer, function in {
        "`tf.searchsorted` on packed keys": _search_packed,
        "A dense grid of stock ops": _gather_from_grid,
    }.items():
        stock = partial(tf.function(function), *sides)
        check([ours()], [stock()])
        own, other = measure.race(own=ours, other=stock).values()
        table.add(
            f"The 27 neighbours of {count:,} voxels", 1e3 * own, other / own, peer
        )


def _records(table: Table, count: int, known: int) -> None:
    import pyarrow as pa  # The other suites run without it.

    random = np.random.default_rng(0)
    x, keys = (
        {name: workloads.scatter(workloads.zipf(random, count, n)) for name in "ab"}
        for n in (count, known)
    )
    ours = partial(tf_unique.isin, *tf.nest.map_structure(tf.constant, (x, keys)))
    theirs = partial(
        pa.table(x).join, pa.table(keys), ["a", "b"], join_type="left semi"
    )
    check([np.sum(ours())], [len(theirs())])
    own, other = measure.race(own=ours, other=theirs).values()
    table.add(
        f"{count:,} records among {known:,}",
        1e3 * own,
        other / own,
        "Arrow's semi join",
    )


def _elements(table: Table, kind: str, count: int) -> None:
    import pyarrow as pa
    import pyarrow.compute as pc

    x = workloads.Case(kind, count).make()
    sides = x, x[: count // 10]
    ours = partial(tf_unique.index_of, *map(tf.constant, sides))
    theirs = partial(pc.index_in, *map(pa.array, sides))
    check([ours()], [theirs().fill_null(-1)])
    own, other = measure.race(own=ours, other=theirs).values()
    label = f"{count:,} {kind} among {count // 10:,}"
    table.add(label, 1e3 * own, other / own, "Arrow's `index_in`")


def run(setup: Setup) -> None:
    keys, table = setup.keys, Table("Joins", ["Case", "ms", "x peer", "Peer"])
    _neighbours(table, 3 * keys // 10)
    for known in (keys // 50, keys // 2):
        _records(table, 2 * keys, known)
    for kind in ("words", "urls", "floats"):
        _elements(table, kind, keys)
    table.summarize()
