"""Trains a click model on ids that drift, and serves it without this library.

Each day is scored before it is trained on. A `Lookup` whose table is full learns no new
ids, so a daily `refresh` gives them the rows of those that have gone.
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

HOST = """
import sys, tensorflow as tf
model = tf.saved_model.load(sys.argv[1])
print(model.serve(tf.constant([int(sys.argv[2])], tf.int64)).numpy().item())
"""


def make_days() -> list[tuple[Any, Any]]:
    """Returns each day's item ids and clicks. Every day, some items are replaced."""
    random, days = np.random.default_rng(0), []
    items, appeal = np.zeros(ITEMS_A_DAY, np.int64), np.zeros(ITEMS_A_DAY)
    for day in range(DAYS):
        is_new = random.random(ITEMS_A_DAY) < (NEW_SHARE if day else 1)
        items[is_new] = random.integers(2**62, size=is_new.sum())
        appeal[is_new] = random.beta(1, 2, is_new.sum())
        shown = (ITEMS_A_DAY ** random.random(CLICKS_A_DAY)).astype(int)
        days.append((items[shown], random.random(CLICKS_A_DAY) < appeal[shown]))
    return days


def build(to_rows: keras.Layer, rows: int = TABLE_ROWS) -> keras.Model:
    item = keras.Input([], dtype="int64")
    score = keras.layers.Embedding(rows, 1, "zeros", name="scores")(to_rows(item))
    model = keras.Model(item, keras.ops.sigmoid(score))
    optimizer = tf_unique.optimizers.LazyAdam(0.05)
    model.compile(optimizer, "binary_crossentropy", metrics=["auc"])
    return model


def late_auc(model: keras.Model, days: list[tuple[Any, Any]], refreshes: bool) -> float:
    """Trains on each day in turn, and returns the mean AUC of the second half."""
    scores = []
    for day, (items, clicks) in enumerate(days):
        if day >= DAYS // 2:
            model.reset_metrics()
            scores.append(model.test_on_batch(items, clicks)[1])
        if refreshes:
            model.layers[1].refresh(items, model.get_layer("scores").weights)
        for batch in zip(np.split(items, 40), np.split(clicks, 40)):
            model.train_on_batch(*batch)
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

    item = days[-1][0][:1]
    with tempfile.TemporaryDirectory() as folder:
        with tf_unique.portable():
            model.export(folder, verbose=False)
        host = [sys.executable, "-c", HOST, folder, str(item[0])]
        served = float(subprocess.check_output(host))
    np.testing.assert_allclose(served, model(item), rtol=1e-5)
    print(f"Stock TensorFlow serves the same prediction: {served:.3f}")


if __name__ == "__main__":
    main()
