"""A lookup layer that learns its ids while it trains."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras.src.backend import tensorflow as tensorflow_backend
from keras.src.backend.common.symbolic_scope import in_symbolic_scope
from keras.src.utils.numerical_utils import encode_categorical_inputs

from tf_unique._calls import constants
from tf_unique._calls.arguments import TensorLike
from tf_unique._replicas.merge import has_parameter_servers
from tf_unique.layers import _config
from tf_unique.layers._filled_lookup import FilledLookup
from tf_unique.layers._keyed_layer import UNKNOWN_DTYPE, as_tensor

_HAS_ANOTHER_WIDTH = (
    "has another number of keys than when this function was traced, and so another "
    "width. Load its keys before the first call."
)
_HAS_NO_KEYS = (
    "has no keys yet. Call it with training=True, as fit does if the model's call "
    "takes `training`. Or call adapt or set_vocabulary, or load its weights."
)


@keras.saving.register_keras_serializable("tf_unique")
class Lookup(FilledLookup):
    """Maps keys of any dtype to ids, as `StringLookup` and `IntegerLookup` do.

    With `training=True` it adds new keys while there is room. Its keys are one of its
    weights. XLA cannot compile it, so Keras leaves `jit_compile` off.

    >>> lookup = tf_unique.layers.Lookup(4, mask_token="")
    >>> lookup(["b", "", "a", "c"], training=True).numpy().tolist()
    [2, 0, 3, 1]

    Args:
      max_tokens: The number of ids, with those of the mask and of unknown keys, and so
        the `input_dim` of an embedding. `None` sets no limit.
      mask_token: If set, this key has id 0. The ids of unknown keys come next.
      key_dtype: The dtype of the keys. By default it is that of the first ones, int64
        for any integers that fit it, and string for a file. Inside a model, float
        keys need it, as Keras may have cast them.
      equal_nan: Whether all NaNs are one key.
      vocabulary: See `set_vocabulary`.
      num_oov_indices: The number of ids that unknown keys are hashed to. With 0, an
        unknown key is an error.
      oov_token: The key that stands for unknown ones: by default "[UNK]", or -1.
      invert: Whether to map ids to keys instead.
      output_mode: `"int"`, `"one_hot"`, `"multi_hot"` or `"count"`, as in Keras.
      pad_to_max_tokens: Whether an encoded output is `max_tokens` wide. If not, its
        width is that of the vocabulary, which then does not grow in training.
      sparse: Whether an encoded output is a `SparseTensor`.
      oov_method: How unknown integers are hashed: `"floormod"` or `"farmhash"`.
      salt: One or two ints, with which unknown keys are hashed by SipHash.
    """

    def call(self, x: TensorLike, training: bool = False) -> Any:
        if in_symbolic_scope():  # Keras only wants shapes, and may make up the dtype.
            dtype = self._output_dtype()
            return self._encoded(
                _map_values(lambda keys: tf.zeros_like(keys, dtype), x)
            )
        self._refuse_stateless_call()
        if training:
            self._keys.note_weights()
        with tf.device("CPU:0"):
            if self.invert:
                return _map_values(self._keys_of, as_tensor(x, tf.int64))
            x = self._as_keys(x)
            learns = training and self.trainable and self._may_grow()
            return self._encoded(_map_values(lambda k: self._ids_of(k, learns), x))

    def vocabulary_size(self) -> int:
        """Returns the number of ids in use, with those for the mask and the unknown."""
        return self._ids.first_known + self._keys.count()

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """Returns the key of each id."""
        dtype = self._keys.key_dtype
        keys = [] if dtype is None else self._keys.read(dtype)[0].numpy().tolist()
        return _config.as_text(
            self._special_tokens(dtype) * include_special_tokens + keys
        )

    def _ids_of(self, keys: tf.Tensor, learns: bool) -> tf.Tensor:
        keys = self._accept(keys)
        vocabulary = self._keys.vocabulary_of(keys.dtype)
        if not learns:
            idx = vocabulary.index_of(self._assert_has_keys(keys))
        elif has_parameter_servers():
            idx = vocabulary.add(keys).idx
        else:
            idx = vocabulary.add_across_replicas(keys).idx
        if self._ids.is_encoded and not self.pad_to_max_tokens and tf.inside_function():
            size = self._known_width() - self._ids.first_known + self._keys.masks
            idx = self._checked(
                idx, tf.equal(vocabulary.size(), size), _HAS_ANOTHER_WIDTH
            )
        return self._ids.ids_of(keys, idx)

    def _keys_of(self, ids: tf.Tensor) -> tf.Tensor:
        if not ids.dtype.is_integer:
            raise TypeError(
                f"With invert=True, x must hold ids, but is {ids.dtype.name}"
            )
        dtype = self._output_dtype()
        token = constants.literal(
            self._oov_token(dtype), dtype, "oov_token", "the keys"
        )
        vocabulary = self._keys.vocabulary_of(dtype)
        return self._ids.keys_of(self._assert_has_keys(ids), vocabulary, token)

    def _assert_has_keys(self, x: tf.Tensor) -> tf.Tensor:
        """Returns `x`. In a graph, this fails while the layer is empty."""
        keys, has_room = self._keys, self.max_tokens != self._ids.first_known
        if not has_room or not tf.inside_function() or keys.count():
            return x
        size = keys.vocabulary_of(keys.key_dtype).size()
        return self._checked(x, size > keys.masks, _HAS_NO_KEYS)

    def _encoded(self, ids: Any) -> Any:
        if not self._ids.is_encoded:
            return ids
        width = self._known_width()
        encoded = encode_categorical_inputs(
            *(ids, self.output_mode, width, "int64", self.sparse),
            backend_module=tensorflow_backend,
        )
        if self.sparse:  # Older Keras gives the mask an entry that is out of bounds.
            return tf.sparse.retain(encoded, encoded.indices[:, -1] < width)
        return encoded

    def _known_width(self) -> int:
        if (width := self._width) is None:
            raise ValueError(
                f"{self.name} needs the width of its {self.output_mode} output. Call "
                "adapt or set_vocabulary first, or set pad_to_max_tokens."
            )
        return width

    def _output_dtype(self) -> tf.DType:
        if self.invert and self._keys.key_dtype is None:
            raise ValueError(
                f"With invert=True, {self.name} needs a vocabulary or key_dtype"
            )
        return self._keys.key_dtype if self.invert else tf.int64

    # Keras calls the rest.

    @property
    def compute_dtype(self) -> str:
        """A Sequential with no Input makes one of this dtype."""
        dtype = tf.int64 if self.invert else self._keys.key_dtype
        return UNKNOWN_DTYPE if dtype is None else str(dtype.name)

    def compute_output_spec(self, x: Any, training: bool = False) -> Any:
        if x.dtype in (UNKNOWN_DTYPE, None):
            # The model casts to this dtype, so it has none until we see keys.
            x._dtype = self._keys.key_dtype and self._keys.key_dtype.name
        elif not self.invert and not in_symbolic_scope():
            self._keys.vocabulary_of(self._dtype_for(tf.as_dtype(x.dtype)))
        if not self._ids.is_encoded:
            dtype = self._output_dtype().name
            # Keras 3.8, the last for NumPy 1, has no such flag.
            form = {"ragged": True} if getattr(x, "ragged", False) else {}
            return keras.KerasTensor(x.shape, dtype, sparse=x.sparse, **form)
        keeps_last = self.output_mode == "one_hot" and x.shape[1:][-1:] != (1,)
        shape = (*(x.shape if keeps_last else x.shape[:-1]), self._known_width())
        return keras.KerasTensor(shape, "int64", sparse=self.sparse)

    def finalize_state(self) -> None:
        """Keras's own lookups need this after their keys change, and this does not."""


def _map_values(function: Callable[[tf.Tensor], tf.Tensor], x: Any) -> Any:
    if isinstance(x, tf.RaggedTensor):
        return x.with_flat_values(function(x.flat_values))
    if isinstance(x, tf.SparseTensor):
        return x.with_values(function(x.values))
    return function(x)
