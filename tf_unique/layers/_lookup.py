"""A lookup layer that learns its ids while it trains."""

from __future__ import annotations

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._calls import arguments, constants, options
from tf_unique._calls.arguments import TensorLike
from tf_unique.layers import _storage


@keras.saving.register_keras_serializable("tf_unique")
class Lookup(keras.layers.Layer):
    """Maps keys to int64 ids, as `StringLookup` and `IntegerLookup` do in int mode.

    With `training=True` it adds new keys while there is room. It keeps masks and ragged
    input. XLA cannot compile it, so Keras leaves `jit_compile` off.

    >>> lookup = tf_unique.layers.Lookup(4, mask_token="")
    >>> lookup(["b", "", "a", "c"], training=True).numpy().tolist()
    [2, 0, 3, 1]

    Args:
      max_tokens: The number of ids, with the two below, and so the `input_dim` of an
        embedding. `None` sets no limit.
      mask_token: If set, this key has id 0. The next id is for all unknown keys.
      key_dtype: The dtype of the keys. By default it is that of the first ones, and
        int64 for any integers that fit it.
      equal_nan: Whether all NaNs are one key. By default each is a new one.
    """

    def __init__(
        self,
        max_tokens: int | None,
        *,
        mask_token: TensorLike | None = None,
        key_dtype: tf.DType | str | None = None,
        equal_nan: bool = False,
        **layer_arguments: Any,
    ) -> None:
        # A cast to the layer's float type would merge keys that differ.
        super().__init__(**{**layer_arguments, "autocast": False})
        self.max_tokens = options.optional_length("max_tokens", max_tokens)
        self.mask_token = _storage.plain(mask_token)
        self.equal_nan = options.flag("equal_nan", equal_nan)
        self._unknown_id = int(mask_token is not None)
        if self.max_tokens is not None and self.max_tokens <= self._unknown_id:
            raise ValueError(
                f"max_tokens must be at least {self._unknown_id + 1}, for the mask and "
                f"for unknown keys, but is {max_tokens}"
            )
        self.supports_masking, self.supports_jit = True, False
        # As in Keras's own lookups, a list is one batch.
        self._convert_input_args, self._allow_non_tensor_positional_args = False, True
        self._vocabulary: Vocabulary | None = None
        if key_dtype is not None:
            self._vocabulary_for(tf.as_dtype(key_dtype))

    def call(self, x: TensorLike, training: bool = False) -> Any:
        x = self._keys(x)
        vocabulary = self._vocabulary_for(x.dtype)
        learns = training and self.trainable
        idx = (
            vocabulary.add_across_replicas(x).idx if learns else vocabulary.index_of(x)
        )
        return tf.ragged.map_flat_values(self._to_ids, idx)

    def adapt(self, data: Any, min_count: int = 1) -> None:
        """Replaces the keys by the commonest of `data`, and breaks ties by first sight.

        Args:
          data: Keys, or a `tf.data.Dataset` of batches of them.
          min_count: Rarer keys stay unknown.
        """
        is_stream = isinstance(data, tf.data.Dataset)
        if is_stream and not hasattr(data.element_spec, "dtype"):
            raise TypeError(f"data must hold keys alone, but holds {data.element_spec}")
        batches = data if is_stream else [self._keys(data)]
        dtype = self._dtype_for((data.element_spec if is_stream else batches[0]).dtype)
        vocabulary = self._vocabulary_for(dtype)
        counter = Vocabulary(dtype, equal_nan=self.equal_nan)
        for batch in batches:
            counter.add(self._keys(batch))
        keys, counts = counter.most_common(self.max_tokens, min_count)
        fresh = self._new_vocabulary(dtype)
        if self.mask_token is not None:
            is_other = fresh.index_of(keys) < 0
            keys = tf.concat([fresh.keys(), keys[is_other]], 0)
            counts = tf.concat([fresh.counts(), counts[is_other]], 0)
        room = slice(None if self.max_tokens is None else self.max_tokens - 1)
        vocabulary._table.replace([keys[room]], counts[room])

    def vocabulary_size(self) -> int:
        """Returns the number of ids in use, with those for the mask and the unknown."""
        if self._vocabulary is None:
            return 1 + self._unknown_id
        return 1 + int(self._vocabulary.size())

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """Returns the key of each id. As in Keras, the unknown is "[UNK]" or -1."""
        keys = [self.mask_token][: self._unknown_id]
        if self._vocabulary is not None:
            keys = self._vocabulary.keys().numpy().tolist()
        is_text = self._key_dtype == tf.string
        if is_text:
            keys = [key.decode(errors="surrogateescape") for key in keys]
        mask, learnt = keys[: self._unknown_id], keys[self._unknown_id :]
        if not include_special_tokens:
            return learnt
        return [*mask, "[UNK]" if is_text else -1, *learnt]

    def compute_output_spec(self, x: Any, training: bool = False) -> Any:
        self._vocabulary_for(self._dtype_for(tf.as_dtype(x.dtype)))
        # Keras before 3.9 has no such flag.
        form = {"ragged": True} if getattr(x, "ragged", False) else {}
        return keras.KerasTensor(x.shape, "int64", **form)

    def get_config(self) -> dict[str, Any]:
        return {
            **super().get_config(),
            "max_tokens": self.max_tokens,
            "mask_token": _storage.to_json(self.mask_token),
            "key_dtype": self._key_dtype and self._key_dtype.name,
            "equal_nan": self.equal_nan,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Lookup:
        return cls(**{**config, "mask_token": _storage.from_json(config["mask_token"])})

    def save_own_variables(self, store: Any) -> None:
        if self._vocabulary is None:
            return
        (keys,), counts = self._vocabulary._table.read()
        arrays = {
            **_storage.to_arrays(keys),
            "counts": counts.numpy(),
            "key_dtype": np.frombuffer(keys.dtype.name.encode(), np.uint8),
            "unknown_id": np.array([self._unknown_id]),
        }
        for name, array in arrays.items():
            store[name] = array

    def load_own_variables(self, store: Any) -> None:
        if not list(store.keys()):
            if self._vocabulary is not None:
                raise ValueError(f"{self.name} needs keys, but none were stored for it")
            return
        dtype = tf.as_dtype(np.asarray(store["key_dtype"]).tobytes().decode())
        keys = _storage.from_arrays(store, dtype)
        stored_mask = keys[: np.asarray(store["unknown_id"])[0]]
        is_own = self._new_vocabulary(dtype).index_of(stored_mask) == 0
        if is_own.numpy().tolist() != [True] * self._unknown_id:
            raise ValueError(
                f"The stored keys must have the mask_token {self.mask_token!r}, but "
                f"have {stored_mask.numpy().tolist() or None}"
            )
        counts = tf.constant(np.asarray(store["counts"]), tf.int64)
        self._vocabulary_for(dtype)._table.replace([keys], counts)

    @property
    def _key_dtype(self) -> tf.DType | None:
        return None if self._vocabulary is None else self._vocabulary.key_spec.dtype

    def _dtype_for(self, given: tf.DType) -> tf.DType:
        """Returns the dtype in which keys of the `given` one are looked up."""
        fits_int64 = given.is_integer and given != tf.uint64
        return tf.int64 if fits_int64 and self._key_dtype in (None, tf.int64) else given

    def _keys(self, x: TensorLike) -> tf.Tensor | tf.RaggedTensor:
        if constants.is_literal(x) and self._key_dtype is not None:
            return constants.vocabulary_keys(x, self._key_dtype, "x", "the layer's keys")
        if not isinstance(x, tf.RaggedTensor):
            x = arguments.tensor(x, "x")
        return tf.cast(x, self._dtype_for(x.dtype))

    def _vocabulary_for(self, dtype: tf.DType) -> Vocabulary:
        if self._vocabulary is None:
            with tf.init_scope():
                self._vocabulary = self._new_vocabulary(dtype)
        if dtype != self._vocabulary.key_spec.dtype:
            raise TypeError(
                f"{self.name} holds {self._vocabulary.key_spec.dtype.name} keys, but "
                f"got {dtype.name}. Give keras.Input the dtype of the keys."
            )
        return self._vocabulary

    def _new_vocabulary(self, dtype: tf.DType) -> Vocabulary:
        """The mask is its first key, and it has none for the unknown ones."""
        room = None if self.max_tokens is None else self.max_tokens - 1
        vocabulary = Vocabulary(dtype, equal_nan=self.equal_nan, max_size=room)
        if self.mask_token is not None:
            token = constants.literal(self.mask_token, dtype, "mask_token", "the keys")
            if token.shape.rank != 0:
                raise ValueError(
                    f"mask_token must be one key, but is {self.mask_token}"
                )
            vocabulary.add(token, counts=0)
        return vocabulary

    def _to_ids(self, idx: tf.Tensor) -> tf.Tensor:
        """Moves the learnt keys up by one, to make room for the unknown ones."""
        unknown = tf.constant(self._unknown_id, tf.int64)
        return tf.where(idx < 0, unknown, idx + tf.cast(idx >= unknown, tf.int64))
