"""Two ways to a sparse gradient with one row for each distinct id.

One merges the rows afterwards. The other embeds each distinct id only once.
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf

import tf_unique


class Model(tf.Module):
    def __init__(self) -> None:
        self.table = tf.Variable(tf.random.normal([100_000, 32], dtype=tf.float64))
        self.projection = tf.Variable(tf.random.normal([32, 8], dtype=tf.float64))

    def embed(self, ids: tf.Tensor) -> tf.Tensor:
        return tf.tanh(tf.gather(self.table, ids) @ self.projection)

    def embed_each_once(self, ids: tf.Tensor) -> tf.Tensor:
        distinct, places = tf_unique.unique_v2(ids)  # `places` is shaped like `ids`.
        return tf.gather(self.embed(distinct), places)

    @tf.function
    def gradients(self, ids: tf.Tensor, dedup: bool) -> list[tf.Tensor]:
        with tf.GradientTape() as tape:
            features = self.embed_each_once(ids) if dedup else self.embed(ids)
            loss = tf.reduce_mean(tf.reduce_sum(features, axis=1) ** 2)
        return tape.gradient(loss, [self.table, self.projection])


def main() -> None:
    ids = tf.constant(np.random.default_rng(0).zipf(1.3, [1024, 50]) % 100_000)
    model = Model()
    plain, deduped = model.gradients(ids, False), model.gradients(ids, True)
    merged = tf_unique.sum_duplicates(plain[0])
    np.testing.assert_array_equal(merged.indices, deduped[0].indices)
    np.testing.assert_allclose(merged.values, deduped[0].values, atol=1e-9)
    np.testing.assert_allclose(plain[1], deduped[1], atol=1e-9)
    print("The gradients are the same.")
    print(f"Rows to update: {len(deduped[0].indices)}, not {len(plain[0].indices)}.")
    model.table.scatter_sub(
        tf.IndexedSlices(0.1 * deduped[0].values, deduped[0].indices)
    )
    model.projection.assign_sub(0.1 * deduped[1])


if __name__ == "__main__":
    main()
