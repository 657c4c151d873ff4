"""Races settings that hold for a whole process. This module is also their worker."""

from __future__ import annotations

import contextlib
import functools
import sys
from collections.abc import Mapping, Sequence

import numpy as np
import tensorflow as tf

import tf_unique
from harness import measure, workers
from harness.versus import check
from harness.workloads import Case, zipf


def race(sides: Mapping[str, Sequence[object]]) -> dict[str, float]:
    with contextlib.ExitStack() as stack:
        timers = {}
        for name, arguments in sides.items():
            worker = workers.worker("processes", arguments, CUDA_VISIBLE_DEVICES="")
            if timer := stack.enter_context(worker):
                timers[name] = timer
        return measure.medians(timers)


def _training_step(keys: int) -> measure.Call:
    """SGD on an embedding table of width 16, with 20 zipf ids to an example."""
    ids = zipf(np.random.default_rng(0), keys, [keys // 20, 20])
    batch = tf.RaggedTensor.from_tensor(ids).to_sparse()
    table = tf.Variable(tf.random.stateless_normal([keys, 16], [0, 0]))

    @tf.function
    def step(batch: tf.SparseTensor) -> None:
        with tf.GradientTape() as tape:
            pooled = tf.nn.embedding_lookup_sparse(table, batch, None, combiner="mean")
            loss = tf.reduce_mean(pooled**2)
        gradient = tape.gradient(loss, table)
        table.scatter_sub(tf.IndexedSlices(0.1 * gradient.values, gradient.indices))

    return functools.partial(step, batch)


def _serve(side: str, kind: str, keys: str, thread_count: str) -> None:
    tf.config.threading.set_intra_op_parallelism_threads(int(thread_count))
    if side == "accelerated":
        tf_unique.accelerate_builtins()
    if kind == "training":
        call = _training_step(int(keys))
    elif kind == "adapt":
        ids = tf.constant(Case("zipf", int(keys)).make())
        call = functools.partial(tf.keras.layers.IntegerLookup().adapt, ids)
    else:
        x = tf.constant(Case(kind, int(keys)).make())
        call = functools.partial(tf_unique.unique if side == "ours" else tf.unique, x)
        check([tf.gather(*call())], [x])
    workers.serve(measure.timer(call))


if __name__ == "__main__":
    _serve(*sys.argv[1:])
