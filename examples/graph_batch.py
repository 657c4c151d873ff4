"""Makes one mini-batch of sampled subgraphs, whose edges repeat and use global ids."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import tensorflow as tf

import tf_unique


class Batch(NamedTuple):
    nodes: tf.Tensor  # The global id of each distinct node.
    edges: tf.Tensor  # Distinct rows of graph, source and target, as places in nodes.
    weights: tf.Tensor  # Of each edge, summed over its repeats.


@tf.function
def make_batch(edges: tf.RaggedTensor, weights: tf.RaggedTensor) -> Batch:
    """Takes the shapes [graphs, None, 2] and [graphs, None]."""
    nodes, relabelled = tf_unique.unique_v2(edges, out_idx=tf.int64)
    keys = tf.concat([edges.value_rowids()[:, None], relabelled.values], 1)
    merged = tf_unique.unique_reduce(keys, weights.values, axis=0)
    return Batch(nodes, merged.y, merged.reduced)


def main() -> None:
    random = np.random.default_rng(0)
    lengths = random.integers(1000, 5000, size=32)
    ends = random.zipf(1.5, [lengths.sum(), 2]) * 7919 % 10**9
    edges = tf.RaggedTensor.from_row_lengths(ends, lengths)
    weights = edges.with_values(random.random(len(ends)))

    batch = make_batch(edges, weights)
    print(f"{len(ends)} edges became {len(batch.edges)}, on {len(batch.nodes)} nodes.")
    in_each_graph = tf_unique.unique_per_row(edges).y.values
    np.testing.assert_array_equal(
        tf.gather(batch.nodes, batch.edges[:, 1:]), in_each_graph
    )
    totals = tf.math.segment_sum(batch.weights, batch.edges[:, 0])
    np.testing.assert_allclose(totals, tf.reduce_sum(weights, 1))
    print("Each graph keeps its total weight.")


if __name__ == "__main__":
    main()
