"""Counts the keys of the `data` that `adapt` and `refresh` take."""

from __future__ import annotations

import itertools
from collections.abc import Iterable, Mapping
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique.layers import _casts
from tf_unique.layers._keys import Keys


def count(layer: keras.Layer, held: Keys, data: Any, steps: int | None) -> Vocabulary:
    def new_counter(dtype: tf.DType) -> Vocabulary:
        held.vocabulary_of(dtype)
        return Vocabulary(dtype, equal_nan=held.equal_nan)

    dtype, counter = held.dtype, None
    if isinstance(data, tf.data.Dataset):
        spec = data.element_spec
        if not hasattr(spec, "dtype"):
            raise TypeError(f"data must hold keys alone, but holds {spec}")
        dtype = _casts.lookup_dtype(spec.dtype, dtype)
    for batch in itertools.islice(_batches_in(data, steps), steps):
        keys = _casts.as_keys(layer, batch, held.dtype)
        counter = counter or new_counter(keys.dtype)
        counter.add(keys.values if isinstance(keys, tf.SparseTensor) else keys)
    if counter is None and dtype is None:
        raise ValueError("data must hold a batch, or the layer needs key_dtype")
    return counter or new_counter(dtype)


def _batches_in(data: Any, steps: int | None) -> Iterable[Any]:
    """A list counts as one batch where it can, as that is fastest."""
    if isinstance(data, (list, tuple)):
        holds_rows = len(data) > 0 and not _is_scalar(data[0])
        is_even = holds_rows and all(
            isinstance(row, (list, tuple, np.ndarray)) and len(row) == len(data[0])
            for row in data
        )
        return data if holds_rows and (steps is not None or not is_even) else [data]
    is_array = tf.is_tensor(data) or hasattr(data, "__array__")
    is_whole = is_array or isinstance(data, (range, Mapping)) or _is_scalar(data)
    return [data] if is_whole else data


def _is_scalar(value: Any) -> bool:
    has_entries = isinstance(value, Iterable) or hasattr(value, "__getitem__")
    is_text = isinstance(value, (str, bytes))
    return is_text or not has_entries or getattr(value, "shape", None) == ()
