"""Finds the commonest words of a tf.data stream, and holds only one count for each."""

from __future__ import annotations

import collections
import sysconfig
from pathlib import Path

import tensorflow as tf

import tf_unique

Tally = tuple[tf.Tensor, tf.Tensor]  # Distinct words, and their counts.


def count_words(lines: tf.Tensor) -> Tally:
    words = tf.strings.split(lines)  # It is ragged, and goes straight in.
    distinct, _, counts = tf_unique.unique_with_counts_v2(words, out_idx=tf.int64)
    return distinct, counts


def merge(earlier: Tally, batch: Tally) -> Tally:
    words, counts = (tf.concat(pair, 0) for pair in zip(earlier, batch))
    distinct, _, _, totals = tf_unique.unique_reduce(words, counts)
    return distinct, totals


def top_words(lines: tf.data.Dataset, k: int) -> Tally:
    batches = lines.batch(20_000).map(count_words, tf.data.AUTOTUNE)
    words, counts = batches.reduce(
        (tf.zeros([0], tf.string), tf.zeros([0], tf.int64)), merge
    )
    top = tf.math.top_k(counts, tf.minimum(k, tf.size(counts)))
    return tf.gather(words, top.indices), top.values


def main() -> None:
    files = sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))
    words, counts = top_words(tf.data.TextLineDataset(list(map(str, files))), k=5)
    found = list(zip(words.numpy().tolist(), counts.numpy().tolist()))
    print(f"The commonest words of Python's own sources: {found}")

    text = b" ".join(file.read_bytes() for file in files)
    assert found == collections.Counter(text.split()).most_common(5)
    print("The counts are those of collections.Counter.")


if __name__ == "__main__":
    main()
