"""Drops the repeated records of a tf.data stream."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_unique._backends.choice import require_kernels
from tf_unique._calls.options import flag
from tf_unique._process.tracing import without_autograph
from tf_unique._streams import datasets


@without_autograph
def drop_duplicates(
    dataset: tf.data.Dataset,
    key: Callable[..., Any] | None = None,
    *,
    equal_nan: bool = True,
    batched: bool | None = None,
) -> tf.data.Dataset:
    """Returns `dataset` with only the first record of each key in the whole stream.

    Each iterator, and so each epoch, starts with nothing seen. A checkpoint of the
    iterator holds what it has seen. Batches shrink, and empty ones are left out.

    >>> batches = tf.data.Dataset.from_tensor_slices([7, 5, 7, 5, 9, 7]).batch(2)
    >>> [batch.numpy().tolist() for batch in tf_unique.drop_duplicates(batches)]
    [[7, 5], [9]]

    Args:
      dataset: Records or batches of them: dense, ragged or sparse tensors, or any
        structure of those.
      key: Maps an element to its keys: a dense or ragged tensor, or a structure of
        those. It takes a tuple whole, or unpacked as `Dataset.map` gives it. By
        default the key is the whole record.
      equal_nan: Whether all NaNs are equal. If not, a key with one is never dropped.
      batched: Whether the first dimension of an element runs over records. By default
        it does if it is unknown, and does not if the element holds a scalar.
    """
    require_kernels("drop_duplicates")
    if not isinstance(dataset, tf.data.Dataset):
        raise TypeError(
            f"dataset must be a tf.data.Dataset, but is a {type(dataset).__name__}"
        )
    if key is not None and not callable(key):
        raise TypeError(f"key must be a function or None, but is {key!r}")
    batched = None if batched is None else flag("batched", batched)
    batched = datasets.is_batched(dataset.element_spec, batched)
    return datasets.without_repeats(dataset, key, batched, flag("equal_nan", equal_nan))
