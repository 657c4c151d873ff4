"""Sums the rows of a table by bag, with a gradient that has each row once."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._backends.custom_ops.execution import Op
from tf_unique._calls.call import COUNT, IDX, on_axis
from tf_unique._calls.options import Options
from tf_unique._embeddings import location
from tf_unique._tensors import derivatives, placement

_SUM = Op("SumBags", "sum_bags")
_TABLE_GRADIENT = Op("SumBagsTableGradient", "sum_bags_table_gradient")
_WEIGHTS_GRADIENT = Op("SumBagsWeightsGradient", "sum_bags_weights_gradient")

Inputs = dict[str, tf.Tensor]


def has_distinct_indices(gradient: tf.IndexedSlices) -> bool:
    """Returns whether it is known to, so that an optimizer need not sum duplicates."""
    return hasattr(gradient.indices, "tf_unique_are_distinct")


def sum_bags(
    table: Any, ids: tf.Tensor, splits: tf.Tensor, mask_zero: bool, *weights: tf.Tensor
) -> tf.Tensor:
    """Returns the sum of `table[ids[i]] * weights[i]` between each two `splits`.

    `ids` is int64, and `weights` is one vector or none.
    """
    masked_id = tf.constant(0 if mask_zero else -1, tf.int64)
    if location.is_remote(table):  # Only the distinct rows cross the network.
        keys = _after_a_zero(ids) if mask_zero else ids
        distinct, idx, *_ = choice.run(on_axis(keys, None, Options(), IDX))
        table, ids = tf.gather(table, distinct), placement.comparable(idx)
        ids = ids[1:] if mask_zero else ids
    has_cpu_ops = location.suits_cpu_ops(table)

    def run(op: Op, composed: Callable[[Inputs], tf.Tensor], **inputs: Any) -> Any:
        """The keywords are the op's inputs, in order."""
        if not has_cpu_ops:
            return composed(inputs)
        return choice.backend().by_device(lambda x: op(*x.values()), composed, inputs)

    @tf.custom_gradient
    def pooled(table: tf.Tensor, *weights: tf.Tensor) -> Any:
        (factors,) = weights or [tf.zeros([0], table.dtype)]
        bags = {"splits": splits, "weights": derivatives.without(factors)}
        rows = {"ids": ids, "table": derivatives.without(table), "masked_id": masked_id}
        stock, shape = _Stock(bool(weights)), tf.shape(table, tf.int64)

        def gradients(gradient: Any) -> Any:
            gradient = tf.convert_to_tensor(gradient)
            of_weights = [
                run(
                    _WEIGHTS_GRADIENT,
                    stock.of_weights,
                    **bags,
                    **rows,
                    gradient=gradient,
                )
                for _ in weights
            ]
            # It needs only the ids, so in a graph it runs beside the forward pass.
            distinct, idx, count = _unique(ids, mask_zero)
            # An update would have to copy the table while `of_weights` still reads it.
            with tf.control_dependencies(of_weights):
                groups = {"idx": idx, "gradient": gradient, "count": count}
                values = run(_TABLE_GRADIENT, stock.of_table, **bags, **groups)
            distinct.tf_unique_are_distinct = True
            return [tf.IndexedSlices(values, distinct, shape), *of_weights]

        return run(_SUM, stock.sum, **bags, **rows), gradients

    sums = pooled(tf.convert_to_tensor(table), *weights)
    return derivatives.with_dense_gradient(sums)  # A saved gradient must get one.


def _after_a_zero(ids: tf.Tensor) -> tf.Tensor:
    """Unique then gives the masked id the first group, whether or not it occurs."""
    return tf.concat([tf.zeros([1], ids.dtype), ids], 0)


def _unique(ids: tf.Tensor, mask_zero: bool) -> tuple[tf.Tensor, ...]:
    """A masked id is in no group, and its `idx` is -1."""
    keys = _after_a_zero(ids) if mask_zero else ids
    y, idx, _, count, _ = choice.run(on_axis(keys, None, Options(), COUNT))
    if not mask_zero:
        return y, idx, count
    idx, count = placement.comparable(idx)[1:] - 1, placement.comparable(count)[1:]
    return y[1:], tf.cast(idx, tf.int32), tf.cast(count, tf.int32)


def bag_of_each(entries: tf.Tensor, splits: tf.Tensor) -> tf.Tensor:
    """Returns the bag of each of `entries`. Unlike `tf.repeat`, XLA compiles it."""
    ends, count = splits[1:], tf.size(placement.movable(entries))
    ones = tf.cast(tf.ones_like(ends), tf.int32)  # A GPU cannot sum int64 by segment.
    ended = tf.math.unsorted_segment_sum(ones, ends, count + 1)
    return tf.cumsum(placement.comparable(ended)[:count])


class _Stock(NamedTuple):
    """The three ops, from ops that run anywhere."""

    has_weights: bool

    def sum(self, x: Inputs) -> tf.Tensor:
        rows = self._weighted(tf.gather(x["table"], x["ids"]), x)
        bags = tf.where(
            _is_masked(x), tf.constant(-1, tf.int64), bag_of_each(x["ids"], x["splits"])
        )
        return tf.math.unsorted_segment_sum(rows, bags, tf.size(x["splits"]) - 1)

    def of_table(self, x: Inputs) -> tf.Tensor:
        rows = tf.gather(x["gradient"], bag_of_each(x["idx"], x["splits"]))
        is_masked = placement.comparable(x["idx"]) < 0
        idx = tf.where(is_masked, tf.int32.max, x["idx"])  # As for a cut group.
        return choice.backend().reduce(self._weighted(rows, x), "sum", idx, x["count"])

    def of_weights(self, x: Inputs) -> tf.Tensor:
        rows = tf.gather(x["gradient"], bag_of_each(x["ids"], x["splits"]))
        products = tf.reduce_sum(rows * tf.gather(x["table"], x["ids"]), 1)
        return tf.where(_is_masked(x), tf.zeros_like(products), products)

    def _weighted(self, rows: tf.Tensor, x: Inputs) -> tf.Tensor:
        return rows * x["weights"][:, None] if self.has_weights else rows


def _is_masked(x: Inputs) -> tf.Tensor:
    return tf.equal(x["ids"], x["masked_id"])
