"""Training steps on an embedding. This module is also the worker that times one.

Each library gets a process, as its threads spin for a while after a call.
"""

from __future__ import annotations

import itertools
import os
import sys
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from harness import measure, workers
from harness.workloads import Array, zipf

_BATCHES, _HIDDEN = 32, 64


class Shape(NamedTuple):
    rows: int
    width: int
    batch: int
    ids_each: int

    def batches(self) -> Array:
        """The ids are zipf, and spread over the table."""
        random = np.random.default_rng(0)
        ranks = zipf(random, self.rows, [_BATCHES, self.batch, self.ids_each])
        return random.permutation(self.rows)[ranks]


def _in_keras(shape: Shape, optimizer: str, variant: str) -> measure.Call:
    if variant == "legacy":
        os.environ["TF_USE_LEGACY_KERAS"] = "1"
    import tensorflow as tf

    import tf_unique

    keras, x = tf.keras, tf.keras.Input([shape.ids_each], dtype="int64")
    if variant == "bag":
        summed = tf_unique.layers.EmbeddingBag(shape.rows, shape.width, "sum")(x)
    else:
        rows = keras.layers.Embedding(shape.rows, shape.width)(x)
        summed = (tf.reduce_sum if variant == "legacy" else keras.ops.sum)(rows, 1)
    hidden = keras.layers.Dense(_HIDDEN, "relu")(summed)
    model = keras.Model(x, keras.layers.Dense(1)(hidden))
    if variant == "legacy":
        make = getattr(keras.optimizers.legacy, optimizer)
    elif variant == "stock":
        make = getattr(keras.optimizers, optimizer)
    else:
        make = getattr(tf_unique.optimizers, optimizer.replace("Adam", "LazyAdam"))
    model.compile(make(), "mse")
    targets = tf.ones([_BATCHES, shape.batch, 1])
    data = tf.data.Dataset.from_tensor_slices((shape.batches(), targets))
    model.make_train_function()
    return partial(model.train_function, iter(data.cache().repeat()))


def _in_pytorch(shape: Shape, optimizer: str, variant: str) -> measure.Call:
    import torch

    dense = torch.nn.Sequential(
        *(torch.nn.Linear(shape.width, _HIDDEN), torch.nn.ReLU()),
        torch.nn.Linear(_HIDDEN, 1),
    )
    optimizers = [getattr(torch.optim, optimizer)(dense.parameters())]
    if variant == "fbgemm":  # Its backward pass updates the table.
        from fbgemm_gpu import split_table_batched_embeddings_ops_training as fbgemm

        place = fbgemm.EmbeddingLocation.HOST, fbgemm.ComputeDevice.CPU
        bag: Any = fbgemm.SplitTableBatchedEmbeddingBagsCodegen(
            [(shape.rows, shape.width, *place)],
            optimizer=fbgemm.OptimType.EXACT_ADAGRAD,
        )
    else:
        bag = torch.nn.EmbeddingBag(
            shape.rows, shape.width, mode="sum", sparse=True, include_last_offset=True
        )
        make = getattr(torch.optim, optimizer.replace("Adam", "SparseAdam"))
        optimizers.append(make(bag.parameters()))
    batches = itertools.cycle(torch.from_numpy(shape.batches()).flatten(1))
    offsets = torch.arange(shape.batch + 1) * shape.ids_each
    targets = torch.ones(shape.batch, 1)

    def step() -> None:
        for each in optimizers:
            each.zero_grad()
        predictions = dense(bag(next(batches), offsets))
        torch.nn.functional.mse_loss(predictions, targets).backward()
        for each in optimizers:
            each.step()

    return step


if __name__ == "__main__":
    variant, optimizer, *numbers = sys.argv[1:]
    make_step = _in_pytorch if variant in ("torch", "fbgemm") else _in_keras
    step = make_step(Shape(*map(int, numbers)), optimizer, variant)
    step()
    workers.serve(measure.timer(step))
