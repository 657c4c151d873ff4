"""Tables that share the keys among them, and act as one."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._calls.call import Wants, on_axis
from tf_unique._calls.options import Options
from tf_unique._calls.results import Added, Outputs
from tf_unique._streams import hashing
from tf_unique._streams.table import Ranking, Table
from tf_unique._tensors.checks import checked_same


class Shards:
    """Has the methods of `Table`. Id `i` of shard `s` is `i * len(tables) + s`."""

    def __init__(self, tables: Sequence[Table]) -> None:
        self._tables, self.spec = tables, tables[0].spec

    def add(self, columns: list[tf.Tensor], counts: tf.Tensor | None = None) -> Added:
        shape, keys, found = self._distinct(columns)
        totals = found.count
        if counts is not None:
            totals = _checked_totals(counts, shape, found)

        def add_to(shard: int, *parts: tf.Tensor) -> list[tf.Tensor]:
            ids, is_first = self._tables[shard].add(list(parts[1:]), parts[0])
            return [self._global(ids, shard), is_first]

        ids, is_new = self._on_shards(add_to, self._shards_of(keys), [totals, *keys])
        positions = tf.boolean_mask(found.indices, is_new)[:, None]
        is_first = tf.scatter_nd(
            positions,
            tf.ones_like(positions[:, 0], tf.bool),
            tf.shape(found.idx, tf.int64),
        )
        results = (tf.gather(ids, found.idx), is_first)
        return Added(*(self._in_shape(result, shape, columns) for result in results))

    def index_of(self, columns: list[tf.Tensor]) -> tf.Tensor:
        shape, keys, found = self._distinct(columns)

        def look_in(shard: int, *parts: tf.Tensor) -> list[tf.Tensor]:
            ids = self._tables[shard].index_of(list(parts))
            return [tf.where(ids < 0, ids, self._global(ids, shard))]

        (ids,) = self._on_shards(look_in, self._shards_of(keys), keys)
        return self._in_shape(tf.gather(ids, found.idx), shape, columns)

    def keys_of(self, ids: tf.Tensor) -> list[tf.Tensor]:
        return self._by_id(Table.keys_of, ids)

    def counts_of(self, ids: tf.Tensor) -> tf.Tensor:
        return self._by_id(lambda table, own: [table.counts_of(own)], ids)[0]

    def size(self) -> tf.Tensor:
        return tf.add_n([table.size() for table in self._tables])

    def most_common(self, k: tf.Tensor | None, min_count: tf.Tensor) -> Ranking:
        """Each shard sends only its own best `k`."""
        rankings = []
        for shard, table in enumerate(self._tables):
            with tf.device(table.handle.device):
                own = table.most_common(k, min_count)
            rankings.append(own._replace(ids=self._global(own.ids, shard)))
        joined = tf.nest.map_structure(lambda *parts: tf.concat(parts, 0), *rankings)
        pairs = {"by_count": -joined.counts, "then_id": joined.ids}
        wants = Wants(idx=False, indices=True, y=False)
        order = choice.run(on_axis(pairs, 0, Options(sorted=True), wants)).indices[:k]
        best: Ranking = tf.nest.map_structure(lambda x: tf.gather(x, order), joined)
        return best

    def _global(self, ids: tf.Tensor, shard: int) -> tf.Tensor:
        return ids * len(self._tables) + shard

    def _shards_of(self, keys: list[tf.Tensor]) -> tf.Tensor:
        return hashing.buckets_of(keys, len(self._tables))

    def _distinct(
        self, columns: list[tf.Tensor]
    ) -> tuple[tf.Tensor, list[tf.Tensor], Outputs]:
        """NaNs stay apart, as a restore may change whether the tables merge them."""
        shape, rows = self.spec.as_rows(columns)
        wants = Wants(indices=True, count=True)
        found = choice.run(on_axis(dict(enumerate(rows)), 0, Options(tf.int64), wants))
        return shape, tf.nest.flatten(found.y), found

    def _in_shape(
        self, vector: tf.Tensor, shape: tf.Tensor, columns: list[tf.Tensor]
    ) -> tf.Tensor:
        result = tf.reshape(vector, shape)
        result.set_shape(self.spec.leading_shape(columns))
        return result

    def _by_id(
        self, read: Callable[[Table, tf.Tensor], list[tf.Tensor]], ids: tf.Tensor
    ) -> list[tf.Tensor]:
        found = choice.run(on_axis(ids, None, Options(), Wants()))
        count = len(self._tables)
        results = self._on_shards(
            lambda shard, own: read(self._tables[shard], own),
            found.y % count,
            [found.y // count],
        )
        return [tf.gather(result, found.idx) for result in results]

    def _on_shards(
        self, work: Callable[..., Any], shards: tf.Tensor, inputs: list[tf.Tensor]
    ) -> list[tf.Tensor]:
        """Calls `work(shard, *its rows of inputs)`, and joins the results by row."""
        rows = tf.dynamic_partition(
            tf.range(tf.size(shards)), tf.cast(shards, tf.int32), len(self._tables)
        )
        results = [
            work(shard, *(tf.gather(each, own) for each in inputs))
            for shard, own in enumerate(rows)
        ]
        places = tf.math.invert_permutation(tf.concat(rows, 0))
        return [tf.gather(tf.concat(parts, 0), places) for parts in zip(*results)]


def _checked_totals(counts: tf.Tensor, shape: tf.Tensor, found: Outputs) -> tf.Tensor:
    """A shard could not see a negative count in a sum, or a sum that has wrapped."""
    message = "counts must have one entry for each key, and so the shape"
    counts = checked_same(counts, tf.shape(counts), shape, message)
    counts = tf.reshape(counts, [-1])
    estimates = choice.backend().reduce(
        tf.cast(counts, tf.float64), "sum", found.idx, found.count
    )
    checks = [
        tf.debugging.assert_non_negative(counts, "counts must not be negative"),
        tf.debugging.assert_less(
            estimates, tf.constant(2.0**63, tf.float64), "counts must sum to below 2^63"
        ),
    ]
    with tf.control_dependencies(checks):
        return choice.backend().reduce(
            tf.identity(counts), "sum", found.idx, found.count
        )
