"""Builds a vocabulary, dedups columns, exports both, and races the built-in."""

from __future__ import annotations

import argparse
import sysconfig
import tempfile
import timeit
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow as tf

import tf_unique


class Deduplicator(tf.Module):
    @tf.function(input_signature=[tf.TensorSpec([None], tf.string)])
    def vocabulary(self, tokens: tf.Tensor) -> tf_unique.Unique:
        return tf_unique.unique(tokens)

    @tf.function(input_signature=[tf.TensorSpec([None, None], tf.int32)])
    def columns(self, matrix: tf.Tensor) -> tf_unique.Unique:
        return tf_unique.unique_v2(matrix, axis=1)


def read_tokens(file: str | None) -> tf.Tensor:
    library = Path(sysconfig.get_path("stdlib"))
    files = [Path(file)] if file else sorted(library.glob("*.py"))
    words = b" ".join(file.read_bytes() for file in files).split()
    return tf.constant(words, tf.string)


def trigrams_of(ids: tf.Tensor) -> tf.Tensor:
    """Each column holds the ids of three words in a row."""
    return tf.stack([ids[:-2], ids[1:-1], ids[2:]])


def race(
    title: str, ours: Callable[..., Any], builtin: Callable[..., Any], x: Any
) -> Any:
    """Checks that both functions agree on `x`, and prints their times."""
    result = ours(x)
    for actual, expected in zip(result, builtin(x)):
        np.testing.assert_array_equal(actual, expected)
    our_ms, builtin_ms = (
        1e3 * min(timeit.repeat(lambda f=f: f(x), number=1, repeat=5))  # type: ignore[misc]
        for f in (ours, builtin)
    )
    print(f"{title}: shape {x.shape} to {result.y.shape}, the same as the built-in's")
    print(
        f"  tf_unique {our_ms:.1f} ms, built-in {builtin_ms:.1f} ms: "
        f"{builtin_ms / our_ms:.1f} times as fast"
    )
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="?", help="by default, Python's own sources")
    try:
        tokens = read_tokens(parser.parse_args().text)
    except OSError as error:
        parser.error(str(error))

    with tempfile.TemporaryDirectory() as folder:
        tf.saved_model.save(Deduplicator(), folder)
        model = tf.saved_model.load(folder)
    print("Saved and reloaded a SavedModel.")

    _, ids = race("Vocabulary", model.vocabulary, tf.function(tf.unique), tokens)
    stock = tf.function(lambda x: tf.raw_ops.UniqueV2(x=x, axis=[1]))
    race("Trigram columns", model.columns, stock, trigrams_of(ids))


if __name__ == "__main__":
    main()
