"""A Keras training step with deduplicated embeddings, with XLA and without."""

from __future__ import annotations

import contextlib
import functools
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.workloads import zipf

import tf_unique


class _DedupedEmbedding(keras.layers.Embedding):
    def call(self, ids: tf.Tensor) -> tf.Tensor:
        distinct, idx = tf_unique.unique_v2(ids)
        return tf.gather(super().call(distinct), idx)


# The layer, whether XLA compiles the step, and the context in which it is traced.
_STEPS: dict[str, tuple[Any, bool, Any]] = {
    "No dedup": (keras.layers.Embedding, False, contextlib.nullcontext),
    "Dedup": (_DedupedEmbedding, False, contextlib.nullcontext),
    "Compiled, no dedup": (keras.layers.Embedding, True, contextlib.nullcontext),
    "Compiled, on the kernels": (_DedupedEmbedding, True, contextlib.nullcontext),
    "Compiled, in `portable()`": (_DedupedEmbedding, True, tf_unique.portable),
}


def run(setup: Setup) -> None:
    """SGD on a table of width 16, with 20 zipf ids to an example."""
    keys = setup.keys
    table = Table(
        "A Keras step with deduplicated embeddings",
        ["Ids in the batch", *(f"{name}, ms" for name in _STEPS)],
    )
    for batch in (max(keys // 2000, 1), keys // 200):
        ids = tf.constant(zipf(np.random.default_rng(0), keys // 10, [batch, 20]))
        data = (ids, tf.ones([batch, 1]))
        steps = {}
        for name, (embedding, compiles, route) in _STEPS.items():
            layers = [embedding(keys // 10, 16), keras.layers.Flatten()]
            inputs = keras.Input([20], dtype="int64")
            model = keras.Sequential([inputs, *layers, keras.layers.Dense(1)])
            model.compile("sgd", "mse")
            step = tf.function(model.train_step, jit_compile=compiles)
            steps[name] = functools.partial(step, data)
            with route():
                steps[name]()
        took = measure.race(**steps)
        table.add(str(20 * batch), *(1e3 * seconds for seconds in took.values()))
