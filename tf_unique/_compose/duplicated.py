"""Marks the keys that are repeats."""

from __future__ import annotations

from typing import TYPE_CHECKING

import tensorflow as tf

from tf_unique._calls.call import Call, Wants
from tf_unique._tensors import placement

if TYPE_CHECKING:
    from tf_unique._compose.backend import Backend


def run(backend: Backend, call: Call, keep: str) -> tf.Tensor:
    def mark(ids: tf.Tensor, by_group: tf.Tensor) -> tf.Tensor:
        if keep == "none":
            return tf.gather(placement.comparable(by_group), ids) > 1
        positions = tf.range(tf.size(placement.movable(ids), tf.int64))
        if keep == "last":
            by_group = backend.reduce(positions, "last", ids, by_group)
        return tf.not_equal(tf.gather(placement.comparable(by_group), ids), positions)

    wants = Wants(indices=keep == "first", count=keep != "first", y=False)
    _, idx, indices, count, _ = backend.run(call._replace(wants=wants))
    return backend.for_each_key(mark, idx, indices if keep == "first" else count)
