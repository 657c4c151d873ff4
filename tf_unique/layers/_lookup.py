"""A lookup layer that learns its ids while it trains."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf
from keras.src.backend import tensorflow as tensorflow_backend
from keras.src.backend.common.symbolic_scope import in_symbolic_scope
from keras.src.utils.numerical_utils import encode_categorical_inputs

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._calls import constants, options
from tf_unique._calls.arguments import TensorLike
from tf_unique._replicas.merge import has_parameter_servers
from tf_unique.layers import _config, _vocabulary_file
from tf_unique.layers._ids import IdLayout
from tf_unique.layers._keyed_layer import UNKNOWN_DTYPE, KeyedLayer, as_tensor
from tf_unique.layers._keys import Keys

_OUTPUT_MODES = ("int", "one_hot", "multi_hot", "count")
_IN_CONFIG = (
    *("max_tokens", "mask_token", "equal_nan", "num_oov_indices", "oov_token"),
    *("invert", "output_mode", "pad_to_max_tokens", "sparse"),
)
_HAS_NO_KEYS = (
    "has no keys yet. Call it with training=True, as fit does if the model's call "
    "takes `training`. Or call adapt or set_vocabulary, or load its weights."
)


@keras.saving.register_keras_serializable("tf_unique")
class Lookup(KeyedLayer):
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
        for any integers that fit it, and string for a file.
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
    """

    def __init__(
        self,
        max_tokens: int | None = None,
        *,
        mask_token: TensorLike | None = None,
        key_dtype: tf.DType | str | None = None,
        equal_nan: bool = True,
        vocabulary: Any = None,
        num_oov_indices: int = 1,
        oov_token: TensorLike | None = None,
        invert: bool = False,
        output_mode: str = "int",
        pad_to_max_tokens: bool = False,
        sparse: bool = False,
        **layer_arguments: Any,
    ) -> None:
        super().__init__(**layer_arguments)
        self.max_tokens = options.optional_length("max_tokens", max_tokens)
        self.mask_token, self.oov_token = map(_config.plain, (mask_token, oov_token))
        self.num_oov_indices = options.length("num_oov_indices", num_oov_indices)
        self.invert = options.flag("invert", invert)
        self.output_mode = output_mode
        self.pad_to_max_tokens = options.flag("pad_to_max_tokens", pad_to_max_tokens)
        self.sparse = options.flag("sparse", sparse)
        self._check_arguments()
        self.supports_masking, self.supports_jit = output_mode == "int", False
        self._given_values: tuple[Any, ...] | None = None
        self._width = self.max_tokens if pad_to_max_tokens else None

        room = (
            None if self.max_tokens is None else self.max_tokens - self._ids.first_known
        )
        with keras.name_scope(self.name, caller=self):
            keys = Keys(
                self, self.mask_token, options.flag("equal_nan", equal_nan), room
            )
        self._track_variable(keys)
        if key_dtype is not None:
            keys.vocabulary_of(tf.as_dtype(key_dtype))
            self._has_chosen_dtype = True
        if vocabulary is not None:
            self.set_vocabulary(vocabulary)

    def _check_arguments(self) -> None:
        mode, fewest = self.output_mode, max(1, self._ids.first_known)
        if mode not in _OUTPUT_MODES:
            raise ValueError(f"output_mode must be in {_OUTPUT_MODES}, but is {mode!r}")
        if self.invert if self._ids.is_encoded else self.sparse:
            raise ValueError(
                "invert needs output_mode='int', and sparse needs any other, but "
                f"output_mode is {mode!r}"
            )
        if self.pad_to_max_tokens and self.max_tokens is None:
            raise ValueError("pad_to_max_tokens needs max_tokens, but that is None")
        if self.max_tokens is not None and self.max_tokens < fewest:
            raise ValueError(
                f"max_tokens must be at least {fewest}, for the mask and for unknown "
                f"keys, but is {self.max_tokens}"
            )

    @property
    def equal_nan(self) -> bool:
        return self._keys.equal_nan

    @property
    def _ids(self) -> IdLayout:
        has_mask, is_encoded = self.mask_token is not None, self.output_mode != "int"
        return IdLayout(has_mask, is_encoded, self.num_oov_indices)

    def call(self, x: TensorLike, training: bool = False) -> Any:
        if in_symbolic_scope():  # Keras only wants shapes, and may make up the dtype.
            dtype = self._output_dtype()
            return self._encoded(
                _map_values(lambda keys: tf.zeros_like(keys, dtype), x)
            )
        with tf.device("CPU:0"):
            if self.invert:
                return _map_values(self._keys_of, as_tensor(x, tf.int64))
            x = self._as_keys(x)
            learns = training and self.trainable and self._may_grow()
            return self._encoded(_map_values(lambda k: self._ids_of(k, learns), x))

    def adapt(self, data: Any, min_count: int = 1) -> None:
        """Replaces the keys by the commonest of `data`, and breaks ties by first sight.

        Args:
          data: Keys, or a `tf.data.Dataset` of batches of them.
          min_count: Rarer keys stay unknown.
        """
        is_stream = isinstance(data, tf.data.Dataset)
        if is_stream and not hasattr(data.element_spec, "dtype"):
            raise TypeError(f"data must hold keys alone, but holds {data.element_spec}")
        batches = data if is_stream else [self._as_keys(data)]
        dtype = self._dtype_for((data.element_spec if is_stream else batches[0]).dtype)
        self._keys.vocabulary_of(dtype)
        counter = Vocabulary(dtype, equal_nan=self.equal_nan)
        for batch in batches:
            keys = self._as_keys(batch)
            counter.add(keys.values if isinstance(keys, tf.SparseTensor) else keys)
        room = self.max_tokens and self.max_tokens + 1  # The mask may be among them.
        self._keys.replace(*counter.most_common(room, min_count))
        self._keys.were_given, self._given_values = False, None
        self._has_chosen_dtype = True
        self.finalize_state()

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
        values = _config.as_text(keys.numpy().tolist())
        special = _config.as_text(self._special_tokens(keys.dtype))
        start = 0 if is_file or values[: len(special)] != special else len(special)
        self._check_vocabulary(keys[start:])
        self._keys.replace(keys[start:], tf.zeros_like(keys[start:], tf.int64))
        self._keys.were_given = self._has_chosen_dtype = True
        self._given_values = None if is_file else tuple(values)
        self.finalize_state()

    def _check_vocabulary(self, keys: tf.Tensor) -> None:
        distinct = self._keys.only_the_mask(keys.dtype)._table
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

    def vocabulary_size(self) -> int:
        """Returns the number of ids in use, with those for the mask and the unknown."""
        return self._ids.first_known + self._keys.count()

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """Returns the key of each id."""
        vocabulary, keys = self._keys.vocabulary, []
        if vocabulary is not None:
            keys = vocabulary._table.read()[0][0][self._keys.masks :].numpy().tolist()
        special = self._special_tokens(self._keys.key_dtype) * include_special_tokens
        return _config.as_text(special + keys)

    def _special_tokens(self, dtype: tf.DType | None) -> list[Any]:
        mask = [self.mask_token] * self._ids.first_unknown
        return mask + [self._oov_token(dtype)] * self.num_oov_indices

    def _oov_token(self, dtype: tf.DType | None) -> Any:
        default = "[UNK]" if dtype == tf.string else -1
        return default if self.oov_token is None else self.oov_token

    def _may_grow(self) -> bool:
        if self._ids.is_encoded:
            return self.pad_to_max_tokens
        return self.max_tokens is not None or not self._keys.were_given

    def _ids_of(self, keys: tf.Tensor, learns: bool) -> tf.Tensor:
        keys = self._accept(keys)
        vocabulary = self._keys.vocabulary_of(keys.dtype)
        if not learns:
            idx = vocabulary.index_of(self._once_there_are_keys(keys))
        elif has_parameter_servers():
            idx = vocabulary.add(keys).idx
        else:
            idx = vocabulary.add_across_replicas(keys).idx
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
        return self._ids.keys_of(self._once_there_are_keys(ids), vocabulary, token)

    def _once_there_are_keys(self, x: tf.Tensor) -> tf.Tensor:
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
        if self._width is None:
            raise ValueError(
                f"{self.name} needs the width of its {self.output_mode} output. Call "
                "adapt or set_vocabulary first, or set pad_to_max_tokens."
            )
        return self._width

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
        if not self.pad_to_max_tokens and self._keys.count():
            self._width = self.vocabulary_size()

    def get_config(self) -> dict[str, Any]:
        dtype, values = self._keys.key_dtype, self._given_values
        if dtype is tf.float32 and not self._has_chosen_dtype and not self.invert:
            dtype = None  # So that a copy checks for casts too.
        return {
            **super().get_config(),
            **{name: _config.to_json(getattr(self, name)) for name in _IN_CONFIG},
            "key_dtype": dtype and dtype.name,
            "vocabulary": values and [*map(_config.to_json, values)],
            "width": self._width,
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Lookup:
        config = {**config}
        width, values = config.pop("width", None), config.pop("vocabulary", None)
        for name in {"mask_token", "oov_token"} & {*config}:
            config[name] = _config.from_json(config[name])
        if not isinstance(values, (list, type(None))):
            raise ValueError(
                f"A config must hold keys, never a path, but has {values!r}"
            )
        layer = cls(**config, vocabulary=values and [*map(_config.from_json, values)])
        layer._width = width
        return layer


def _map_values(function: Callable[[tf.Tensor], tf.Tensor], x: Any) -> Any:
    if isinstance(x, tf.RaggedTensor):
        return x.with_flat_values(function(x.flat_values))
    if isinstance(x, tf.SparseTensor):
        return x.with_values(function(x.values))
    return function(x)
