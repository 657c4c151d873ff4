"""Trains a click model on ids that drift, and serves it without this library.

Half of the embedding table holds the ids that a `Lookup` learns, and the other half is
shared by hashing among those that come later. The stream is synthetic.
"""

from __future__ import annotations

import subprocess
import sys
import tempfile
from typing import Any

import keras
import numpy as np

import tf_unique

TABLE_ROWS = 4000
DAYS, CLICKS_A_DAY = 6, 40_000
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


def train(to_rows: keras.Layer, days: list[tuple[Any, Any]]) -> keras.Model:
    item = keras.Input([], dtype="int64")
    score = keras.layers.Embedding(TABLE_ROWS, 1, "zeros")(to_rows(item))
    model = keras.Model(item, keras.ops.sigmoid(score))
    model.compile(keras.optimizers.Adam(0.05), "binary_crossentropy", metrics=["auc"])
    for items, clicks in days:
        model.fit(items, clicks, batch_size=1000, shuffle=False, verbose=0)
    return model


def main() -> None:
    *past, tomorrow = make_days()
    lookup = tf_unique.layers.Lookup(TABLE_ROWS, num_oov_indices=TABLE_ROWS // 2)
    model = train(lookup, past)
    hashed = train(keras.layers.Hashing(TABLE_ROWS), past)
    for name, each in {"Lookup": model, "Hashing": hashed}.items():
        _, auc = each.evaluate(*tomorrow, batch_size=CLICKS_A_DAY, verbose=0)
        print(f"{name}: AUC {auc:.3f} on the next day")

    item = tomorrow[0][:1]
    with tempfile.TemporaryDirectory() as folder:
        with tf_unique.portable():
            model.export(folder, verbose=False)
        host = [sys.executable, "-c", HOST, folder, str(item[0])]
        served = float(subprocess.check_output(host))
    np.testing.assert_allclose(served, model(item), rtol=1e-5)
    print(f"Stock TensorFlow serves the same prediction: {served:.3f}")


if __name__ == "__main__":
    main()
