"""Lists as input, and loading a `Lookup`, against TensorFlow's and Keras's own."""

from __future__ import annotations

import tempfile
from functools import partial

import keras
import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.versus import builtin, check
from harness.workloads import Case

import tf_unique


def run(setup: Setup) -> None:
    count = 3 * setup.keys // 10
    table = Table(f"{count:,} keys from Python", ["Input", "ms", "Time over stock"])
    ids, words = Case("zipf", count).make(), Case("words", count).make()
    for name, x, axis in [
        ("NumPy integers", [*ids], None),
        ("NumPy floats", [*Case("floats", count).make()], None),
        ("NumPy rows", [*Case("voxels", count).make()], 0),
        ("Python integers", ids.tolist(), None),
        ("Python bytes", words.tolist(), None),
    ]:
        ours, stock = partial(tf_unique.unique_v2, x, axis), partial(builtin, x, axis)
        check(ours(), stock())
        own, other = measure.race(own=ours, other=stock).values()
        table.add(f"A list of {name}", 1e3 * own, own / other)

    numbers = np.random.default_rng(0).permutation(count).tolist()
    for dtype, kind, keys in [
        ("int64", keras.layers.IntegerLookup, numbers),
        ("string", keras.layers.StringLookup, [f"w{n}" for n in numbers]),
    ]:
        with tempfile.TemporaryDirectory() as folder:
            loads = {}
            for name, layer in {"own": tf_unique.layers.Lookup, "other": kind}.items():
                model = keras.Sequential(
                    [keras.Input([], dtype=dtype), layer(vocabulary=keys)]
                )
                model.save(f"{folder}/{name}.keras")
                loads[name] = partial(keras.saving.load_model, f"{folder}/{name}.keras")
            x = tf.constant(keys[::97], dtype)
            check([loads["own"]()(x)], [loads["other"]()(x)])
            own, other = measure.race(**loads).values()
        table.add(f"Loading a `Lookup` of {dtype}", 1e3 * own, own / other)
