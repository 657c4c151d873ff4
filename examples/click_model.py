"""Trains a click model on ids that drift, and serves it without this library.

Each day is scored before it is trained on. A `Lookup` whose table is full learns no new
ids, so a daily `refresh` gives them the rows of those that have gone.
An `EmbeddingBag` pools each item's tags, which say something even of a new item.
The stream is synthetic.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from typing import Any

import keras
import numpy as np

import tf_unique

TABLE_ROWS, ROWS_FOR_ALL = 4000, 40_000
DAYS, CLICKS_A_DAY = 40, 40_000
ITEMS_A_DAY, NEW_SHARE = 5000, 0.15
TAGS, MOST_TAGS = 300, 4

HOST = """
import json, sys, tensorflow as tf
model = tf.saved_model.load(sys.argv[1])
inputs = [tf.constant(x, tf.int64) for x in json.loads(sys.argv[2])]
print(model.serve(inputs).numpy().item())
"""

Day = tuple[Any, Any, Any]  # For each view: the item's id, its tags, and the click.


def make_days() -> list[Day]:
    """Every day, some items are replaced. Tags are padded with zeros."""
    random, days = np.random.default_rng(0), []
    items, appeal = np.zeros(ITEMS_A_DAY, np.int64), np.zeros(ITEMS_A_DAY)
    tags = np.zeros([ITEMS_A_DAY, MOST_TAGS], np.int64)
    of_tags = np.append(0, random.normal(0, 0.4, TAGS - 1))
    for day in range(DAYS):
        is_new = random.random(ITEMS_A_DAY) < (NEW_SHARE if day else 1)
        shape = is_new.sum(), MOST_TAGS
        items[is_new] = random.integers(2**62, size=is_new.sum())
        tags[is_new] = random.integers(1, TAGS, shape) * (random.random(shape) < 0.7)
        appeal[is_new] = random.normal(-1, 1, is_new.sum())
        chance = 1 / (1 + np.exp(-appeal - of_tags[tags].sum(1)))
        shown = (ITEMS_A_DAY ** random.random(CLICKS_A_DAY)).astype(int)
        clicks = random.random(CLICKS_A_DAY) < chance[shown]
        days.append((items[shown], tags[shown], clicks))
    return days


def build(to_rows: keras.Layer, rows: int = TABLE_ROWS) -> keras.Model:
    item, tags = (keras.Input(shape, dtype="int64") for shape in ([], [MOST_TAGS]))
    score = keras.layers.Embedding(rows, 1, "zeros", name="scores")(to_rows(item))
    score += tf_unique.layers.EmbeddingBag(
        TAGS, 1, "sum", embeddings_initializer="zeros", mask_zero=True
    )(tags)
    model = keras.Model([item, tags], keras.ops.sigmoid(score))
    optimizer = tf_unique.optimizers.LazyAdam(0.05)
    model.compile(optimizer, "binary_crossentropy", metrics=["auc"])
    return model


def late_auc(model: keras.Model, days: list[Day], refreshes: bool) -> float:
    """Trains on each day in turn, and returns the mean AUC of the second half."""
    scores = []
    for day, (items, tags, clicks) in enumerate(days):
        if day >= DAYS // 2:
            model.reset_metrics()
            scores.append(model.test_on_batch([items, tags], clicks)[1])
        if refreshes:
            model.layers[1].refresh(items, model.get_layer("scores").weights)
        for batch in np.split(np.arange(CLICKS_A_DAY), 40):
            model.train_on_batch([items[batch], tags[batch]], clicks[batch])
    return float(np.mean(scores))


def main() -> None:
    days, lookup = make_days(), tf_unique.layers.Lookup
    model = build(lookup(TABLE_ROWS))
    for name, each in {
        "Lookup, refreshed daily": model,
        "Lookup, never refreshed": build(lookup(TABLE_ROWS, num_oov_indices=2000)),
        "Hashing": build(keras.layers.Hashing(TABLE_ROWS)),
        "Lookup, with a row for every id": build(lookup(ROWS_FOR_ALL), ROWS_FOR_ALL),
    }.items():
        auc = late_auc(each, days, refreshes=each is model)
        print(f"{name}: AUC {auc:.3f} over days {DAYS // 2 + 1} to {DAYS}")

    inputs = [feature[:1] for feature in days[-1][:2]]
    with tempfile.TemporaryDirectory() as folder:
        with tf_unique.portable():
            model.export(folder, verbose=False)
        host = [sys.executable, "-c", HOST, folder, str([x.tolist() for x in inputs])]
        served = float(subprocess.check_output(host))
    np.testing.assert_allclose(served, model(inputs), rtol=1e-5)
    print(f"Stock TensorFlow serves the same prediction: {served:.3f}")


if __name__ == "__main__":
    main()
