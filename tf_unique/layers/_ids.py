"""Lays out a `Lookup`'s ids as Keras does: the mask, unknown keys, and known ones."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._streams import hashing


class IdLayout(NamedTuple):
    has_mask: bool  # It is the vocabulary's first key.
    is_encoded: bool  # Then the mask has no id, and sets no output.
    num_oov_indices: int
    oov_method: str
    salt: list[int] | None

    @property
    def first_unknown(self) -> int:
        return int(self.has_mask and not self.is_encoded)

    @property
    def first_known(self) -> int:
        return self.first_unknown + self.num_oov_indices

    def check_salt(self, dtype: tf.DType) -> None:
        is_hashed = dtype == tf.string or (
            dtype.is_integer and self.oov_method == "farmhash"
        )
        if self.salt is not None and not is_hashed:
            raise ValueError(
                f"salt needs oov_method='farmhash' for integers, or else strings, but "
                f"the keys are {dtype.name} and oov_method is {self.oov_method!r}"
            )

    def ids_of(self, keys: tf.Tensor, idx: tf.Tensor) -> tf.Tensor:
        """Takes each key's place in the vocabulary, or -1."""
        ids = idx + np.int64(self.first_known - self.has_mask)
        if self.has_mask:
            ids = tf.where(
                tf.equal(idx, 0), np.int64(tf.int64.max * self.is_encoded), ids
            )
        if self.num_oov_indices == 0:
            is_known = idx >= 0
            message = (
                "With num_oov_indices=0 all keys must be known, but these are not:"
            )
            unknown = tf.gather_nd(keys[None], tf.where(~is_known[None]))
            check = tf.raw_ops.Assert(
                condition=tf.reduce_all(is_known), data=[message, unknown]
            )
            with tf.control_dependencies([check]):
                return tf.identity(ids)
        if self.num_oov_indices == 1 and not self.has_mask:
            return ids  # The -1 has become 0.
        return tf.where(idx < 0, self.unknown_ids(keys), ids)

    def keys_of(
        self, ids: tf.Tensor, vocabulary: Vocabulary, oov_token: tf.Tensor
    ) -> tf.Tensor:
        flat = tf.reshape(tf.cast(ids, tf.int64), [-1])
        idx = flat - (self.first_known - self.has_mask)
        is_mask = tf.equal(flat, 0) & self.has_mask
        is_held = is_mask | ((flat >= self.first_known) & (idx < vocabulary.size()))
        held = vocabulary.keys_of(tf.where(is_mask, flat, idx)[is_held])
        steps = tf.cast(is_held, tf.int64)
        keys = tf.gather(
            tf.concat([oov_token[None], held], 0), tf.cumsum(steps) * steps
        )
        return tf.ensure_shape(tf.reshape(keys, tf.shape(ids)), ids.shape)

    def unknown_ids(self, keys: tf.Tensor) -> tf.Tensor:
        """Returns the id of each key while it is unknown, or one id for all."""
        count = self.num_oov_indices
        if count == 1:
            return tf.constant(self.first_unknown, tf.int64)
        if keys.dtype.is_integer and self.oov_method == "floormod":
            buckets = tf.cast(keys, tf.int64) % count
        elif keys.dtype.is_integer or keys.dtype == tf.string:
            text = keys if keys.dtype == tf.string else tf.strings.as_string(keys)
            buckets = (
                tf.strings.to_hash_bucket_fast(text, count)
                if self.salt is None
                else tf.strings.to_hash_bucket_strong(text, count, self.salt)
            )
        else:  # Keras has no rule for these.
            buckets = hashing.buckets_of([tf.reshape(keys, [-1])], count)
            buckets = tf.reshape(buckets, tf.shape(keys))
        return buckets + self.first_unknown if self.first_unknown else buckets


def checked_salt(salt: Any) -> Any:
    pair = salt if isinstance(salt, (tuple, list)) else [salt, salt]
    if salt is None:
        return None
    if len(pair) != 2 or not all(isinstance(n, (int, np.integer)) for n in pair):
        raise ValueError(f"salt must be None, an int or two of them, but is {salt!r}")
    return [*map(int, pair)]
