"""Drops the repeated records of a tf.data stream."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_unique._backends.choice import require_kernels
from tf_unique._calls.options import flag, length
from tf_unique._process.tracing import without_autograph
from tf_unique._streams import datasets


@without_autograph
def drop_duplicates(
    dataset: tf.data.Dataset,
    key: Callable[..., Any] | None = None,
    *,
    equal_nan: bool = True,
    batched: bool | None = None,
    shard: tuple[int, int] | None = None,
    digest: bool = False,
) -> tf.data.Dataset:
    """Returns `dataset` with only the first record of each key in the whole stream.

    Each iterator, and so each epoch, starts with nothing seen. A checkpoint of the
    iterator holds what it has seen. Batches are refilled to the size of the largest.

    >>> batches = tf.data.Dataset.from_tensor_slices([7, 5, 7, 5, 9, 2]).batch(3)
    >>> firsts = tf_unique.drop_duplicates(batches, batched=True)
    >>> [batch.numpy().tolist() for batch in firsts]
    [[7, 5, 9], [2]]

    Args:
      dataset: Records or batches of them: dense, ragged or sparse tensors, or any
        structure of those.
      key: Maps an element to its keys: a dense or ragged tensor, or a structure of
        those. It takes a tuple whole, or unpacked as `Dataset.map` gives it. By
        default the key is the whole record.
      equal_nan: Whether all NaNs are equal. If not, a key with one is never dropped.
      batched: Whether the first dimension of an element runs over records. It is
        required unless every part of the key is a scalar.
      shard: `(count, index)` keeps and remembers only the keys that hash to this one
        of `count` shards. Workers or passes that each read everything, in any order,
        then give each key once between them.
      digest: Whether to remember a 128-bit hash of each key in its place. Keys with
        one hash then count as equal.
    """
    require_kernels("drop_duplicates")
    if not isinstance(dataset, tf.data.Dataset):
        raise TypeError(
            f"dataset must be a tf.data.Dataset, but is a {type(dataset).__name__}"
        )
    if key is not None and not callable(key):
        raise TypeError(f"key must be a function or None, but is {key!r}")
    settings = datasets.Settings(
        None if batched is None else flag("batched", batched),
        flag("equal_nan", equal_nan),
        None if shard is None else _checked_shard(shard),
        flag("digest", digest),
    )
    return datasets.without_repeats(dataset, key, settings)


def _checked_shard(shard: Any) -> tuple[int, int]:
    if not isinstance(shard, (tuple, list)) or len(shard) != 2:
        raise TypeError(f"shard must be (count, index) or None, but is {shard!r}")
    count, index = length("shard's count", shard[0]), length("shard's index", shard[1])
    if index >= count:
        raise ValueError(f"shard must be (count, index below it), but is {shard!r}")
    return count, index
