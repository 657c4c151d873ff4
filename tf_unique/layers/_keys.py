"""The keys of a `Lookup`, as one of the layer's weights."""

from __future__ import annotations

import io
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._calls import constants
from tf_unique._streams import arrays
from tf_unique._tensors import placement


class Keys(keras.Variable):
    """A scalar whose NumPy value is the bytes of a `.npz` file.

    Keras copies a model through its variables, and checks their shapes. The
    vocabulary's first key is the mask, if there is one.
    """

    def __init__(
        self, layer: keras.Layer, mask_token: Any, equal_nan: bool, room: int | None
    ) -> None:
        super().__init__("zeros", (), "float32", trainable=False, name="keys")
        self.vocabulary: Vocabulary | None = None
        self.were_given = False
        self.masks = int(mask_token is not None)
        self._layer, self._mask_token = layer, mask_token
        self._equal_nan, self._room = equal_nan, room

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
        if self.vocabulary is None:
            with tf.init_scope(), tf.device(self._server()):
                self.vocabulary = self.only_the_mask(dtype)
            # Checkpoints hold it under this name. Keras would save an attribute twice.
            self._layer._track_trackable(self.vocabulary, "_vocabulary")
        if dtype != self.key_dtype:
            raise TypeError(
                f"{self._layer.name} holds {self.key_dtype.name} keys, but got "
                f"{dtype.name}. Set the dtype of keras.Input, or key_dtype."
            )
        return self.vocabulary

    def replace(self, keys: tf.Tensor, counts: tf.Tensor) -> None:
        """Keeps as many of the distinct `keys` as there is room for."""
        mask = self.only_the_mask(keys.dtype)._table
        (front,), no_counts = mask.read()
        kept = tf.where(mask.index_of([keys]) < 0)[: self._room, 0]
        self.vocabulary_of(keys.dtype)._table.replace(
            [tf.concat([front, placement.gather(keys, kept)], 0)],
            tf.concat([no_counts, tf.gather(counts, kept)], 0),
        )

    def save(self, store: Any) -> None:
        if self.vocabulary is not None:
            arrays.save(self.vocabulary._table, store)
            store["key_dtype"] = arrays.from_text(self.key_dtype.name)
            store["unknown_id"] = np.array([self.masks])
            store["were_given"] = np.array([self.were_given])

    def load(self, store: Any) -> None:
        names = list(store.keys())
        if not names:
            if self.count():
                raise ValueError(f"{self._layer.name} needs keys, but none were stored")
            return
        dtype = tf.as_dtype(arrays.to_text(store["key_dtype"]))
        fresh = self.only_the_mask(dtype)._table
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
        self.were_given = "were_given" in names and bool(store["were_given"][0])

    def numpy(self) -> Any:
        store: dict[str, Any] = {}
        self.save(store)
        file = io.BytesIO()
        np.savez(file, **store)
        return np.array(np.void(file.getvalue()))

    def __array__(self, *_: Any, **__: Any) -> Any:
        return self.numpy()

    def assign(self, value: Any) -> None:
        data = np.asarray(getattr(value, "tf_unique_keys", value))
        if data.dtype.kind != "V":
            raise ValueError(
                f"The weight of {self._layer.name} must be the keys of a Lookup, as "
                f"get_weights() gives them, but is {data.dtype}"
            )
        self.load(np.load(io.BytesIO(data.tobytes()), allow_pickle=False))
        self._layer.finalize_state()

    def _initialize(self, value: Any) -> None:
        super()._initialize(value)
        self._value.tf_unique_keys = self  # `get_state_tree` hands out `_value`.

    def _server(self) -> str:
        """A ParameterServerStrategy has chosen one for the variable."""
        job = tf.DeviceSpec.from_string(getattr(self._value, "device", "")).job
        return self._value.device if job == "ps" else ""

    def only_the_mask(self, dtype: tf.DType) -> Vocabulary:
        room = None if self._room is None else self._room + self.masks
        vocabulary = Vocabulary(dtype, equal_nan=self.equal_nan, max_size=room)
        if self.masks:
            token = constants.literal(self._mask_token, dtype, "mask_token", "the keys")
            if token.shape.rank != 0:
                raise ValueError(
                    f"mask_token must be one key, but is {self._mask_token}"
                )
            vocabulary._table.add([token], tf.zeros([], tf.int64))
        return vocabulary
