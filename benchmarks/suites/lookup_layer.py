"""`layers.Lookup`, against Keras's lookup layers."""

from __future__ import annotations

import contextlib
import io
from functools import partial
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.streams import cases
from harness.workloads import Array

import tf_unique


def _adapt_quietly(layer: Any, batches: tf.data.Dataset) -> None:
    with contextlib.redirect_stdout(io.StringIO()):  # Keras draws a progress bar.
        layer.adapt(batches)


_FEATURES = 26


def _training_step(lookups: list[Any], columns: list[Array]) -> measure.Call:
    """A click model: an embedding of width 16 per feature, and two dense layers."""
    inputs = [keras.Input([], dtype=tf.constant(c).dtype.name) for c in columns]
    vectors = [
        keras.layers.Embedding(lookup.max_tokens, 16)(lookup(x))
        for lookup, x in zip(lookups, inputs)
    ]
    hidden = keras.layers.Dense(64, "relu")(keras.layers.Concatenate()(vectors))
    model = keras.Model(inputs, keras.layers.Dense(1)(hidden))
    model.compile("sgd", "mse")
    data = (tuple(map(tf.constant, columns)), tf.ones([len(columns[0]), 1]))
    return partial(tf.function(model.train_step).get_concrete_function(data), data)


def _lookups(lookups: list[Any], columns: list[Array]) -> measure.Call:
    def look_up(keys: list[tf.Tensor]) -> list[tf.Tensor]:
        return [lookup(x, training=True) for lookup, x in zip(lookups, keys)]

    keys = [*map(tf.constant, columns)]
    return partial(tf.function(look_up).get_concrete_function(keys), keys)


def run(setup: Setup) -> None:
    table = Table("`layers.Lookup`", ["Job", "ms", "x Keras's layers"])
    (ids, size), _, (words, _), _ = cases(setup.keys)
    kinds = {ids: keras.layers.IntegerLookup, words: keras.layers.StringLookup}
    for case, kind in kinds.items():
        x = tf.constant(case.make())
        batches = tf.data.Dataset.from_tensor_slices(x).batch(size).cache()
        ours, theirs = tf_unique.layers.Lookup(), kind()
        own, other = measure.race(
            own=partial(_adapt_quietly, ours, batches),
            other=partial(_adapt_quietly, theirs, batches),
        ).values()
        assert ours.vocabulary_size() == theirs.vocabulary_size()
        table.add(f"`adapt`, {case.label}", 1e3 * own, other / own)

        known, batch = tf.unique(x).y.numpy()[: setup.keys // 10], size // 4
        columns = np.split(
            np.resize(x[: _FEATURES * batch], _FEATURES * batch), _FEATURES
        )
        room = len(known) + 1
        layers = {
            "own": [tf_unique.layers.Lookup(room, vocabulary=known) for _ in columns],
            "other": [kind(room, vocabulary=known) for _ in columns],
        }
        label = f"{_FEATURES} features of {batch:,} {case.name}"
        for job, make in [
            ("A training step", _training_step),
            ("Its lookups", _lookups),
        ]:
            calls = {name: make(each, columns) for name, each in layers.items()}
            own, other = measure.race(**calls).values()
            table.add(f"{job}, {label}", 1e3 * own, other / own)
