"""The keys of a `Lookup`, and their form in Keras's files and in checkpoints."""

from __future__ import annotations

import json
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_unique._api.duplicated import duplicated
from tf_unique._api.index_of import isin
from tf_unique._api.vocabulary import Vocabulary
from tf_unique._calls import constants
from tf_unique._streams import arrays
from tf_unique._streams.contents import Contents
from tf_unique._streams.key_spec import KeySpec
from tf_unique._tensors import placement
from tf_unique.layers._ids import IdLayout
from tf_unique.layers._keras_internals import KeysWeight

_IN_CHECKPOINTS = "_vocabulary"


class Keys:
    """Makes the vocabulary once its dtype is known, with the mask as its first key.

    Attributes:
      room: The most keys that it may hold, without the mask.
      grow: Whether training adds keys. `None` means until keys are given.
      have_trained_weights: Whether some weights may depend on the ids. It is never
        reset, as a trace for training may run again unseen.
    """

    def __init__(self, layer: keras.Layer, ids: IdLayout, equal_nan: bool) -> None:
        self._layer, self._ids, self._equal_nan = layer, ids, equal_nan
        self._vocabulary: Vocabulary | None = None
        self.masks = int(ids.has_mask)
        self.room = layer.max_tokens and layer.max_tokens - ids.first_known
        self.have_trained_weights = False
        self.weight = KeysWeight(layer)
        self.grow: bool | None = None
        self.set_grow(None)

    def set_grow(self, grow: bool | None) -> None:
        """The layer's own argument overrules it."""
        self.grow = grow if self._layer.grow is None else self._layer.grow
        self.weight.set_flag(self.grow is False)

    def note_given(self) -> None:
        self.set_grow(bool(self.grow))

    @property
    def vocabulary(self) -> Vocabulary | None:
        """If a deferred restore is waiting for it, this makes one of that dtype."""
        if self._vocabulary is None:
            for waiting in self._layer._deferred_dependencies.get(_IN_CHECKPOINTS, ()):
                for stored in waiting.object_proto.attributes:
                    if stored.checkpoint_key.endswith("keys_0"):
                        dtype = waiting.checkpoint.dtype_map[stored.checkpoint_key]
                        return self._create(tf.as_dtype(dtype))
        return self._vocabulary

    @property
    def dtype(self) -> Any:
        """A `tf.DType`, or `None` until the layer has seen keys."""
        return None if self.vocabulary is None else self.vocabulary.key_spec.dtype

    @property
    def equal_nan(self) -> bool:
        if self.vocabulary and (self.dtype.is_floating or self.dtype.is_complex):
            return Contents(self.vocabulary).equal_nan()
        return self._equal_nan

    def count(self) -> int:
        """Returns the number of keys, without the mask."""
        return Contents(self.vocabulary).size() - self.masks if self.vocabulary else 0

    def vocabulary_of(self, dtype: tf.DType) -> Vocabulary:
        """Returns the vocabulary, which the first call makes."""
        vocabulary = self.vocabulary or self._create(dtype)
        if dtype != self.dtype:
            raise TypeError(
                f"{self._layer.name} holds {self.dtype.name} keys, but got "
                f"{dtype.name}. Set the dtype of keras.Input, or key_dtype."
            )
        return vocabulary

    def _create(self, dtype: tf.DType) -> Vocabulary:
        self._ids.check_salt(dtype)
        size = None if self.room is None else self.room + self.masks
        with tf.init_scope(), tf.device(self.weight.server()):
            vocabulary = Vocabulary(dtype, equal_nan=self._equal_nan, max_size=size)
            Contents(vocabulary).replace(self._mask(dtype), np.zeros(self.masks, int))
        self._vocabulary = vocabulary
        with tf.init_scope():  # As an attribute, Keras would save it twice.
            self._layer._track_trackable(vocabulary, _IN_CHECKPOINTS)
        return vocabulary

    def _mask(self, dtype: tf.DType) -> tf.Tensor:
        """Returns a vector, which is empty if there is no mask."""
        token = self._layer.mask_token
        if np.ndim(token):
            raise ValueError(f"mask_token must be one key, but is {token}")
        return constants.literal([token] * self.masks, dtype, "mask_token", "the keys")

    def is_mask(self, keys: tf.Tensor) -> tf.Tensor:
        return isin(keys, self._mask(keys.dtype), equal_nan=self.equal_nan)

    def are_in_use(self) -> bool:
        """Returns whether new ids would change the meaning of trained weights."""
        was_restored = getattr(self.vocabulary, "_update_uid", -1) >= 0
        return (self.have_trained_weights or was_restored) and self.count() > 0

    def read(self, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the keys and their counts, without the mask."""
        with tf.init_scope():
            keys, counts = Contents(self.vocabulary_of(dtype)).read()
            return keys[self.masks :], counts[self.masks :]

    def replace(self, keys: tf.Tensor, counts: tf.Tensor) -> None:
        """Keeps as many of the distinct `keys` as there is room for."""
        kept = tf.where(~self.is_mask(keys))[: self.room, 0]
        Contents(self.vocabulary_of(keys.dtype)).replace(
            tf.concat([self._mask(keys.dtype), placement.gather(keys, kept)], 0),
            tf.pad(tf.gather(counts, kept), [[self.masks, 0]]),
        )

    def check_vocabulary(self, keys: tf.Tensor) -> None:
        is_repeat = duplicated(keys, equal_nan=self.equal_nan) | self.is_mask(keys)
        if tf.reduce_any(is_repeat):
            raise ValueError(
                "vocabulary must hold distinct keys other than the mask_token, but "
                f"repeats {keys[is_repeat][:5].numpy().tolist()}"
            )
        if self.room is not None and len(keys) > self.room:
            raise ValueError(
                f"vocabulary must fit max_tokens, {self._layer.max_tokens}, but needs "
                f"{len(keys) + self._ids.first_known} ids"
            )

    # Keras's files and weights.

    def save(self, store: Any) -> None:
        if self.vocabulary is not None:
            self.vocabulary.save_own_variables(store)
            store["key_dtype"] = arrays.from_text(self.dtype.name)
            store["unknown_id"] = np.array([self.masks])
            store["grow"] = arrays.from_text(json.dumps(self.grow))

    def load(self, store: Any) -> None:
        names = list(store.keys())
        if not names:
            return self._refuse_empty_store(self.vocabulary is not None)
        dtype = tf.as_dtype(arrays.to_text(store["key_dtype"]))
        spec = KeySpec.of(dtype, self.equal_nan)
        (keys,) = arrays.read_columns(spec, store)
        mask = keys[: np.asarray(store["unknown_id"])[0]]
        if self.is_mask(mask).numpy().tolist() != [True] * self.masks:
            raise self._other_mask_error(mask.numpy().tolist())
        if "key_spec" in names:
            description = arrays.to_text(store["key_spec"])
        else:  # Format 3 has no equal_nan here, but two NaNs show that it was false.
            equal_nan = spec.equal_nan and np.isnan(keys.numpy()).sum() <= 1
            description = spec._replace(equal_nan=bool(equal_nan)).to_json()
        contents = Contents(self.vocabulary_of(dtype))
        contents.replace(keys, np.asarray(store["counts"]), description)
        if "grow" in names:
            self.set_grow(json.loads(arrays.to_text(store["grow"])))
        else:
            self._migrate_grow("were_given" in names and bool(store["were_given"][0]))
        self.have_trained_weights = True

    def _migrate_grow(self, had_vocabulary: bool) -> None:
        """Up to format 5, only a `vocabulary` with no `max_tokens` was fixed."""
        self.set_grow(not had_vocabulary or self.room is not None)

    def _refuse_empty_store(self, needs_keys: bool) -> None:
        if needs_keys:
            raise ValueError(f"{self._layer.name} needs keys, but none were stored")

    def _other_mask_error(self, stored: Any) -> ValueError:
        return ValueError(
            f"The stored keys must have the mask_token {self._layer.mask_token!r}, but "
            f"have {stored or None}"
        )

    # A checkpoint holds this description beside the vocabulary.

    def describe(self) -> str:
        return json.dumps({"grow": self.grow, "mask": self._describe_mask()})

    def restore(self, description: bytes) -> None:
        stored = json.loads(description)
        if stored["mask"] is None:
            return self._refuse_empty_store(self.count() > 0)
        if stored["mask"] != self._describe_mask():
            raise self._other_mask_error(stored["mask"])
        if "grow" in stored:
            self.set_grow(stored["grow"])
        else:
            self._migrate_grow(stored["is_fixed"])

    def _describe_mask(self) -> str | None:
        """`None` if there is no vocabulary. It works while a SavedModel is traced."""
        if self.vocabulary is None:
            return None
        return "".join(map(repr, tf.get_static_value(self._mask(self.dtype)).tolist()))
