"""Cleans a stream of text, and trains a model that learns its vocabulary as it goes.

The model tells which package of Python's own library a line of source comes from.
Repeated lines are dropped first, or they would leak from training into the test.
"""

from __future__ import annotations

import sysconfig
import tempfile
from pathlib import Path

import keras
import numpy as np
import tensorflow as tf

import tf_unique

PACKAGES = ["asyncio", "email", "logging", "multiprocessing"]
MAX_TOKENS = 20_000
WORDS_A_LINE = 12

Batch = tuple[tf.Tensor, tf.Tensor]  # Lines, or their words, and their packages.


def read_lines() -> tf.data.Dataset:
    """Returns batches of lines, in which only lower-case words are left."""
    library = Path(sysconfig.get_path("stdlib"))
    files = [
        (str(file), label)
        for label, package in enumerate(PACKAGES)
        for file in sorted(library.glob(f"{package}/*.py"))
    ]

    def lines_of(file: tf.Tensor, label: tf.Tensor) -> tf.data.Dataset:
        return tf.data.TextLineDataset(file).map(lambda line: (line, label))

    def clean(lines: tf.Tensor, labels: tf.Tensor) -> Batch:
        lines = tf.strings.regex_replace(tf.strings.lower(lines), "[^a-z]+", " ")
        lines = tf.strings.strip(lines)
        return lines[lines != ""], labels[lines != ""]

    dataset = tf.data.Dataset.from_tensor_slices(tuple(map(list, zip(*files))))
    return dataset.flat_map(lines_of).batch(4096).map(clean)


def to_words(lines: tf.Tensor, labels: tf.Tensor) -> Batch:
    return tf.strings.split(lines).to_tensor(shape=[None, WORDS_A_LINE]), labels


def build_model() -> keras.Model:
    words = keras.Input([WORDS_A_LINE], dtype="string")
    ids = tf_unique.layers.Lookup(MAX_TOKENS, mask_token="", name="lookup")(words)
    vectors = keras.layers.Embedding(MAX_TOKENS, 16, mask_zero=True)(ids)
    line = keras.layers.GlobalAveragePooling1D()(vectors)
    model = keras.Model(words, keras.layers.Dense(len(PACKAGES), "softmax")(line))
    model.compile(
        keras.optimizers.Adam(0.02), "sparse_categorical_crossentropy", None, ["acc"]
    )
    return model


def count(batches: tf.data.Dataset) -> int:
    return sum(len(labels) for _, labels in batches)


def main() -> None:
    keras.utils.set_random_seed(0)
    lines = read_lines()
    distinct = tf_unique.drop_duplicates(
        lines, lambda lines, _: lines, batched=True
    ).cache()
    total = count(distinct)
    print(f"Of {count(lines):,} lines, {total:,} are distinct.")

    mixed = distinct.unbatch().shuffle(total, reshuffle_each_iteration=False)
    test = mixed.take(total // 5).batch(total).map(to_words)
    train = mixed.skip(total // 5).batch(128).map(to_words).cache()
    model = build_model()
    model.fit(train, epochs=2, shuffle=False, verbose=0)
    print(f"It learnt {model.get_layer('lookup').vocabulary_size():,} ids in training.")

    with tempfile.TemporaryDirectory() as folder:
        model.save(f"{folder}/model.keras")
        model = keras.saving.load_model(f"{folder}/model.keras")
    words, labels = test.get_single_element()
    accuracy = np.mean(np.argmax(model(words), 1) == labels.numpy())
    guessing = np.bincount(labels).max() / len(labels)
    assert accuracy > guessing
    print(
        f"Reloaded, it beats guessing on new lines: {accuracy:.0%} to {guessing:.0%}."
    )


if __name__ == "__main__":
    main()
