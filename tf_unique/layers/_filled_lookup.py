"""The ways to give a `Lookup` its keys, apart from training."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._calls import options
from tf_unique.layers import _config, _refresh, _vocabulary_file
from tf_unique.layers._configured_lookup import ConfiguredLookup
from tf_unique.layers._keyed_layer import as_tensor


class FilledLookup(ConfiguredLookup):
    def adapt(self, data: Any, min_count: int = 1, steps: int | None = None) -> None:
        """Replaces the keys by the commonest of `data`, and breaks ties by first sight.

        That renumbers them, so it is an error once the layer has trained or been
        loaded. Use `refresh` then.

        Args:
          data: Keys, or a `tf.data.Dataset` or other iterable of batches of them.
          min_count: Rarer keys stay unknown.
          steps: If set, only so many batches are read.
        """
        if self._keys.are_in_use():
            raise ValueError(
                f"{self.name} has trained or been loaded, and adapt would renumber its "
                "keys under the weights. Call refresh(data, embedding.weights), which "
                "keeps ids. Or to start over, call reset_state() first."
            )
        counter = self._count(data, options.optional_length("steps", steps))
        room = self.max_tokens and self.max_tokens + 1  # The mask may be among them.
        self._keys.replace(*counter.most_common(room, min_count))
        self._keys.is_fixed, self._keys_in_config = False, 0

    def refresh(self, data: Any, weights: Any, min_count: int = 1) -> tf.Tensor:
        """Makes room for the commonest keys of `data`. Keys that stay keep their ids.

        A new key takes a free id, or else that of the held key that is rarest in
        `data`, if that one is rarer. Its row of each weight starts as the row that it
        had while unknown. Call it eagerly, between steps.

        Args:
          data: As for `adapt`.
          weights: The variables with a row for each id, such as `embedding.weights`.
          min_count: Rarer keys stay unknown.

        Returns:
          The ids that got a new key.
        """
        variables = _refresh.checked_variables(weights, self._keys)
        counter = self._count(data, steps=None)
        change = _refresh.plan(self._keys, counter, min_count, self._may_grow())
        return _refresh.apply(change, self._keys, self._ids, variables)

    def reset_state(self) -> None:
        """Forgets the keys."""
        if (dtype := self._keys.key_dtype) is not None:
            self._keys.replace(tf.zeros([0], dtype), tf.zeros([0], tf.int64))
        self._keys.is_fixed, self._keys_in_config = False, 0

    def set_vocabulary(self, vocabulary: Any) -> None:
        """Replaces the keys. Without `max_tokens`, training then adds none.

        Args:
          vocabulary: Distinct keys, which may start with the special tokens as
            `get_vocabulary` gives them. Or the path of a UTF-8 file with a key on each
            line, and no special tokens.
        """
        is_file = isinstance(vocabulary, (str, os.PathLike))
        dtype = self._keys.key_dtype
        if is_file:
            dtype = dtype or tf.string
            vocabulary = _vocabulary_file.read(vocabulary, dtype, self.mask_token)
        keys = as_tensor(vocabulary, dtype)
        if not isinstance(keys, tf.Tensor) or keys.shape.rank != 1 or not len(keys):
            raise ValueError(f"vocabulary must be a vector of keys, but is {keys}")
        keys = tf.cast(keys, self._dtype_for(keys.dtype))
        special = _config.as_text(self._special_tokens(keys.dtype))
        start = _config.as_text(keys[: len(special)].numpy().tolist())
        keys = keys[len(special) :] if start == special and not is_file else keys
        self._check_vocabulary(keys)
        self._keys.replace(keys, tf.zeros_like(keys, tf.int64))
        self._keys.is_fixed, self._keys_in_config = True, 0 if is_file else len(keys)

    def _check_vocabulary(self, keys: tf.Tensor) -> None:
        distinct = self._keys.empty_vocabulary(keys.dtype)._table
        idx, is_first = distinct.add([keys])
        if tf.reduce_any(idx < 0):
            raise ValueError(
                f"vocabulary must fit max_tokens, {self.max_tokens}, but needs "
                f"{len(keys) + self._ids.first_known} ids"
            )
        if not tf.reduce_all(is_first):
            raise ValueError(
                "vocabulary must hold distinct keys other than the mask_token, but "
                f"repeats {keys[~is_first][:5].numpy().tolist()}"
            )

    def _count(self, data: Any, steps: int | None) -> Vocabulary:
        dtype, counter = self._keys.key_dtype, None
        if isinstance(data, tf.data.Dataset):
            spec = data.element_spec
            if not hasattr(spec, "dtype"):
                raise TypeError(f"data must hold keys alone, but holds {spec}")
            dtype = self._dtype_for(spec.dtype)
        for batch in itertools.islice(_batches_in(data, steps), steps):
            keys = self._as_keys(batch)
            counter = counter or self._new_counter(keys.dtype)
            counter.add(keys.values if isinstance(keys, tf.SparseTensor) else keys)
        if counter is None and dtype is None:
            raise ValueError("data must hold a batch, or the layer needs key_dtype")
        return counter or self._new_counter(dtype)

    def _new_counter(self, dtype: tf.DType) -> Vocabulary:
        self._keys.vocabulary_of(dtype)
        return Vocabulary(dtype, equal_nan=self.equal_nan)


def _batches_in(data: Any, steps: int | None) -> Iterable[Any]:
    """One batch is counted fastest, so a list is that if it can be."""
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
