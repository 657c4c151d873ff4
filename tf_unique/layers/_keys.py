"""The keys of a `Lookup`, as one of the layer's weights."""

from __future__ import annotations

import json
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._calls import constants
from tf_unique._streams import arrays
from tf_unique._tensors import placement

_IN_CHECKPOINTS = "_vocabulary"


class Keys(keras.Variable):
    """A scalar whose NumPy value is the bytes of a `.npz` file.

    Keras copies a model through its variables, and checks their shapes. The
    vocabulary's first key is the mask, if there is one.
    """

    def __init__(
        self, layer: keras.Layer, mask_token: Any, equal_nan: bool, room: int | None
    ) -> None:
        super().__init__("zeros", (), "float32", trainable=False, name="keys")
        self._vocabulary: Vocabulary | None = None
        self.is_fixed = False  # They were given, and training adds none without room.
        self._has_weights = False  # Whether any may depend on the ids.
        self.masks = int(mask_token is not None)
        self._layer, self._mask_token = layer, mask_token
        self._equal_nan, self.room = equal_nan, room

    @property
    def vocabulary(self) -> Vocabulary | None:
        """A checkpoint that waits for one says what dtype it needs."""
        if self._vocabulary is None:
            for waiting in self._layer._deferred_dependencies.get(_IN_CHECKPOINTS, ()):
                for stored in waiting.object_proto.attributes:
                    if stored.checkpoint_key.endswith("keys_0"):
                        dtype = waiting.checkpoint.dtype_map[stored.checkpoint_key]
                        return self._create(tf.as_dtype(dtype))
        return self._vocabulary

    @property
    def key_dtype(self) -> Any:
        """A `tf.DType`, or `None` until the layer has seen keys."""
        return None if self.vocabulary is None else self.vocabulary.key_spec.dtype

    @property
    def equal_nan(self) -> bool:
        dtype = self.key_dtype
        if self.vocabulary is None or not (dtype.is_floating or dtype.is_complex):
            return self._equal_nan
        with tf.init_scope():
            return bool(self.vocabulary._table.equal_nan())

    def count(self) -> int:
        """Returns the number of keys, without the mask."""
        if self.vocabulary is None:
            return 0
        with tf.init_scope():
            return int(self.vocabulary._table.size()) - self.masks

    def vocabulary_of(self, dtype: tf.DType) -> Vocabulary:
        """Returns the vocabulary, which the first call makes."""
        vocabulary = self.vocabulary or self._create(dtype)
        if dtype != self.key_dtype:
            raise TypeError(
                f"{self._layer.name} holds {self.key_dtype.name} keys, but got "
                f"{dtype.name}. Set the dtype of keras.Input, or key_dtype."
            )
        return vocabulary

    def _create(self, dtype: tf.DType) -> Vocabulary:
        self._layer._ids.check_salt(dtype)
        with tf.init_scope():
            with tf.device(self._server()):
                self._vocabulary = self._new_vocabulary(dtype, self._equal_nan)
            # Keras would save an attribute twice.
            self._layer._track_trackable(self._vocabulary, _IN_CHECKPOINTS)
        return self._vocabulary

    def note_weights(self) -> None:
        """This is never undone, as a trace for training may run again unseen."""
        self._has_weights = True

    def are_in_use(self) -> bool:
        """Returns whether new ids would change the meaning of trained weights."""
        was_restored = getattr(self.vocabulary, "_update_uid", -1) >= 0
        return (self._has_weights or was_restored) and self.count() > 0

    def read(self, dtype: tf.DType) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the keys and their counts, without the mask."""
        with tf.init_scope():
            (keys,), counts = self.vocabulary_of(dtype)._table.read()
            return keys[self.masks :], counts[self.masks :]

    def replace(self, keys: tf.Tensor, counts: tf.Tensor) -> None:
        """Keeps as many of the distinct `keys` as there is room for."""
        mask = self.empty_vocabulary(keys.dtype)._table
        (front,), no_counts = mask.read()
        kept = tf.where(mask.index_of([keys]) < 0)[: self.room, 0]
        self.vocabulary_of(keys.dtype)._table.replace(
            [tf.concat([front, placement.gather(keys, kept)], 0)],
            tf.concat([no_counts, tf.gather(counts, kept)], 0),
        )

    def save(self, store: Any) -> None:
        if self.vocabulary is not None:
            arrays.save(self.vocabulary._table, store)
            store["key_dtype"] = arrays.from_text(self.key_dtype.name)
            store["unknown_id"] = np.array([self.masks])
            store["were_given"] = np.array([self.is_fixed])

    def load(self, store: Any) -> None:
        names = list(store.keys())
        if not names:
            if self.count():
                raise ValueError(f"{self._layer.name} needs keys, but none were stored")
            return
        dtype = tf.as_dtype(arrays.to_text(store["key_dtype"]))
        fresh = self.empty_vocabulary(dtype)._table
        (keys,) = arrays.read_columns(fresh, store)
        stored_mask = keys[: np.asarray(store["unknown_id"])[0]]
        if fresh.index_of([stored_mask]).numpy().tolist() != [0] * self.masks:
            raise ValueError(
                f"The stored keys must have the mask_token {self._mask_token!r}, but "
                f"have {stored_mask.numpy().tolist() or None}"
            )
        if "key_spec" in names:
            description = arrays.to_text(store["key_spec"])
        else:  # Format 3 has no equal_nan here, but two NaNs show that it was false.
            has_nans = fresh.spec.equal_nan and np.isnan(keys.numpy()).sum() > 1
            equal_nan = fresh.spec.equal_nan and not has_nans
            description = fresh.spec._replace(equal_nan=equal_nan).to_json()
        table = self.vocabulary_of(dtype)._table
        table.restore([keys], np.asarray(store["counts"]), description)
        self.is_fixed = "were_given" in names and bool(store["were_given"][0])
        self.note_weights()

    def describe(self) -> str:
        """Returns what a checkpoint holds beside the vocabulary."""
        return json.dumps({"is_fixed": self.is_fixed, "mask": self._describe_mask()})

    def restore(self, description: bytes) -> None:
        stored = json.loads(description)
        if stored["mask"] is None:
            return self.load({})
        if stored["mask"] != self._describe_mask():
            raise ValueError(
                f"The stored keys must have the mask_token {self._mask_token!r}, but "
                f"have {stored['mask'] or None}"
            )
        self.is_fixed = stored["is_fixed"]

    def _describe_mask(self) -> str | None:
        """`None` if there is no vocabulary."""
        if self.vocabulary is None:
            return None
        with tf.init_scope():
            return (
                repr(self._mask(self.key_dtype)[None].numpy().tolist()[0])
                if self.masks
                else ""
            )

    def numpy(self) -> Any:
        store: dict[str, Any] = {}
        self.save(store)
        return arrays.to_weight(store)

    def __array__(self, *_: Any, **__: Any) -> Any:
        return self.numpy()

    def assign(self, value: Any) -> None:
        weight = getattr(value, "tf_unique_keys", value)
        self.load(arrays.from_weight(weight, self._layer.name))

    def _initialize(self, value: Any) -> None:
        super()._initialize(value)
        self._value.tf_unique_keys = self  # `get_state_tree` hands out `_value`.

    def _server(self) -> str:
        """A ParameterServerStrategy has chosen one for the variable."""
        job = tf.DeviceSpec.from_string(getattr(self._value, "device", "")).job
        return self._value.device if job == "ps" else ""

    def empty_vocabulary(self, dtype: tf.DType) -> Vocabulary:
        """Returns a new one like this, with the mask alone."""
        return self._new_vocabulary(dtype, self.equal_nan)

    def _new_vocabulary(self, dtype: tf.DType, equal_nan: bool) -> Vocabulary:
        room = None if self.room is None else self.room + self.masks
        vocabulary = Vocabulary(dtype, equal_nan=equal_nan, max_size=room)
        if self.masks:
            vocabulary._table.add([self._mask(dtype)], tf.zeros([], tf.int64))
        return vocabulary

    def _mask(self, dtype: tf.DType) -> tf.Tensor:
        token = constants.literal(self._mask_token, dtype, "mask_token", "the keys")
        if token.shape.rank != 0:
            raise ValueError(f"mask_token must be one key, but is {self._mask_token}")
        return token
