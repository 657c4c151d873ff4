"""Lookups that did or did not grow. Run this file to store them in a folder."""

import sys

import keras
import tensorflow as tf

from tf_unique.layers import Lookup


def adapted(**options):
    lookup = Lookup(**options)
    lookup.adapt([7, 5])
    return lookup


# Each holds 7 and 5.
LOOKUPS = {
    "adapted": adapted,
    "adapted_with_room": lambda: adapted(max_tokens=9),
    "given": lambda: Lookup(vocabulary=[7, 5]),
    "given_with_room": lambda: Lookup(9, vocabulary=[7, 5]),
}


def model_of(lookup):
    ids = keras.Input([], dtype="int64")
    return keras.Model(ids, lookup(ids))


if __name__ == "__main__":
    for name, make in LOOKUPS.items():
        lookup, path = make(), f"{sys.argv[1]}/{name}"
        model_of(lookup).save(f"{path}.keras")
        model_of(lookup).save_weights(f"{path}.weights.h5")
        tf.train.Checkpoint(lookup=lookup).write(path)
