"""A whole Keras training step with this library's optimizers, and `Lookup.refresh`."""

from __future__ import annotations

from functools import partial
from typing import Any
from unittest import mock

import keras
import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.workloads import Case, zipf

import tf_unique
from tf_unique.optimizers import Adagrad, LazyAdam, _by_rows

# Rows for a million keys, their width, the batch, and the ids of an example.
_STEPS = [(0.5, 16, 4096, 20), (2, 32, 4096, 20), (0.3, 64, 2048, 30)]
_STOCK = {LazyAdam: keras.optimizers.Adam, Adagrad: keras.optimizers.Adagrad}


def _sum_with_stock_ops(gradient: tf.IndexedSlices) -> tf.IndexedSlices:
    rows, idx = tf.unique(gradient.indices)
    sums = tf.math.unsorted_segment_sum(gradient.values, idx, tf.size(rows))
    return tf.IndexedSlices(sums, rows, gradient.dense_shape)


def _step(
    optimizer: Any, ids: Any, rows: int, width: int, **options: Any
) -> measure.Call:
    x = keras.Input(ids.shape[1:], dtype="int64")
    summed = keras.ops.sum(keras.layers.Embedding(rows, width)(x), 1)
    model = keras.Model(
        x, keras.layers.Dense(1)(keras.layers.Dense(64, "relu")(summed))
    )
    model.compile(optimizer, "mse", **options)
    batches = iter(tf.data.Dataset.from_tensors((ids, tf.ones([len(ids), 1]))).repeat())
    model.make_train_function()
    model.train_function(batches)
    return partial(model.train_function, batches)


def steps(keys: int) -> None:
    table = Table(
        "A training step, as `fit` runs it",
        [
            "Optimizer and table",
            "ms",
            "x Keras's",
            "x itself on `tf.unique`",
            "Compiled, ms",
            "x Keras's, both compiled",
        ],
    )
    for share, width, batch, each in _STEPS:
        rows = int(share * keys)
        ids = zipf(np.random.default_rng(0), rows, [min(batch, keys // 100), each])
        make = partial(_step, ids=ids, rows=rows, width=width)
        for ours, stock in _STOCK.items():
            with mock.patch.object(_by_rows, "sum_duplicates", _sum_with_stock_ops):
                on_stock_ops = make(ours())
            own, *others = measure.race(
                own=make(ours()), keras=make(stock()), stock=on_stock_ops
            ).values()
            compiled, other = measure.race(
                own=make(ours(), jit_compile=True),
                other=make(stock(), jit_compile=True),
            ).values()
            label = f"`{ours.__name__}`, {rows:,} rows of {width}"
            ratios = [seconds / own for seconds in others]
            table.add(label, 1e3 * own, *ratios, 1e3 * compiled, other / compiled)
            keras.backend.clear_session()
    table.summarize()


def refreshing(keys: int) -> None:
    """The two halves of the ids share few keys, so most of the table changes."""
    halves = Case("zipf", 10 * keys).make(), Case("dense", 10 * keys).make()
    fresh, used = tf_unique.layers.Lookup(keys), tf_unique.layers.Lookup(keys)
    table, turns = tf.Variable(tf.zeros([keys, 16])), [*map(tf.constant, halves)]
    own, other = measure.race(
        own=lambda: [used.refresh(ids, table) for ids in turns],
        other=lambda: [fresh.adapt(ids) for ids in turns],
    ).values()
    report = Table("`Lookup.refresh`", ["Case", "ms", "Time over `adapt`"])
    report.add(f"{keys:,} keys from {10 * keys:,} ids", 1e3 * own / 2, own / other)


def predicting(rows: int) -> None:
    def model() -> keras.Model:
        lookup, x = tf_unique.layers.Lookup(rows), keras.Input([], dtype="int64")
        lookup.adapt(np.arange(rows - 1))
        return keras.Model(x, keras.layers.Embedding(rows, 16)(lookup(x)))

    ids, fresh, refreshed = np.arange(1024), model(), model()
    refreshed.layers[1].refresh(-1 - ids, refreshed.layers[2].weights)
    after, before = measure.race(
        after=partial(refreshed.predict_on_batch, ids),
        before=partial(fresh.predict_on_batch, ids),
    ).values()
    report = Table("`predict` after `refresh`", ["Case", "ms", "Time over before"])
    report.add(f"{rows:,} rows of 16", 1e3 * after, after / before)


def run(setup: Setup) -> None:
    steps(setup.keys)
    refreshing(setup.keys)
    predicting(setup.keys)
