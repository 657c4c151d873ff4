"""A lookup layer that can learn its ids while it trains."""

from __future__ import annotations

import os
from collections.abc import Callable
from typing import Any

import keras
import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._calls import constants, options
from tf_unique._calls.arguments import TensorLike
from tf_unique._process.tracing import without_autograph
from tf_unique._replicas.merge import has_parameter_servers
from tf_unique.layers import (
    _casts,
    _config,
    _counting,
    _keras_internals,
    _refresh,
    _vocabulary_file,
)
from tf_unique.layers._ids import IdLayout, checked_salt
from tf_unique.layers._keras_internals import UNKNOWN_DTYPE
from tf_unique.layers._keys import Keys

_OUTPUT_MODES = ("int", "one_hot", "multi_hot", "count")
_OOV_METHODS = ("floormod", "farmhash")
_IN_CONFIG = (
    *("max_tokens", "mask_token", "equal_nan", "num_oov_indices", "oov_token"),
    *("invert", "output_mode", "pad_to_max_tokens", "sparse", "oov_method", "salt"),
    "grow",
)
_HAS_ANOTHER_WIDTH = (
    "has another number of keys than when this function was traced, and so another "
    "width. Load its keys before the first call."
)
_HAS_NO_KEYS = (
    "has no keys yet. Call it with training=True, as fit does if the model's call "
    "takes `training`. Or call adapt or set_vocabulary, or load its weights."
)


@keras.saving.register_keras_serializable("tf_unique")
class Lookup(keras.layers.Layer):
    """Maps keys of any dtype to ids, as `StringLookup` and `IntegerLookup` do.

    Until it is given keys, it learns them: with `training=True` it adds new ones while
    there is room. Its keys are one of its weights. XLA cannot compile it, so Keras
    leaves `jit_compile` off.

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
      grow: Whether training adds keys. By default it does so until the layer is given
        keys by `vocabulary`, `set_vocabulary`, `adapt` or `refresh`.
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
        oov_method: str = "floormod",
        salt: int | tuple[int, int] | list[int] | None = None,
        grow: bool | None = None,
        **layer_arguments: Any,
    ) -> None:
        _keras_internals.require_tensorflow(type(self).__name__)
        super().__init__(**{**layer_arguments, "autocast": False})
        _keras_internals.leave_input_unconverted(self)
        self._maybe_initialize_trackable()
        self.max_tokens = options.optional_length("max_tokens", max_tokens)
        self.mask_token, self.oov_token = map(_config.plain, (mask_token, oov_token))
        self.num_oov_indices = options.length("num_oov_indices", num_oov_indices)
        self.invert = options.flag("invert", invert)
        self.output_mode, self.oov_method = output_mode, oov_method
        self.pad_to_max_tokens = options.flag("pad_to_max_tokens", pad_to_max_tokens)
        self.sparse = options.flag("sparse", sparse)
        self.salt = checked_salt(salt)
        self.grow = None if grow is None else options.flag("grow", grow)
        self._check_arguments()
        self.supports_masking, self.supports_jit = output_mode == "int", False
        self._keys_in_config = 0  # How many of the keys were given as values.
        self._width_in_config: int | None = None  # Used until the keys are loaded.
        self._keys = Keys(self, self._ids, options.flag("equal_nan", equal_nan))
        self._was_given_dtype = key_dtype is not None
        if key_dtype is not None:
            self._keys.vocabulary_of(tf.as_dtype(key_dtype))
        if vocabulary is not None:
            self.set_vocabulary(vocabulary)

    def _check_arguments(self) -> None:
        mode, fewest = self.output_mode, max(1, self._ids.first_known)
        if mode not in _OUTPUT_MODES:
            raise ValueError(f"output_mode must be in {_OUTPUT_MODES}, but is {mode!r}")
        if self.oov_method not in _OOV_METHODS:
            raise ValueError(
                f"oov_method must be in {_OOV_METHODS}, but is {self.oov_method!r}"
            )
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
        return IdLayout(
            has_mask, is_encoded, self.num_oov_indices, self.oov_method, self.salt
        )

    # Giving and reading keys.

    def adapt(self, data: Any, min_count: int = 1, steps: int | None = None) -> None:
        """Replaces the keys by the most common in `data`. Ties go by first occurrence.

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
        counter = _counting.count(
            self, self._keys, data, options.optional_length("steps", steps)
        )
        room = self.max_tokens and self.max_tokens + 1  # The mask may be among them.
        self._keys.replace(*counter.most_common(room, min_count))
        self._keys.note_given()
        self._keys_in_config = 0

    def refresh(self, data: Any, weights: Any, min_count: int = 1) -> tf.Tensor:
        """Makes room for the most common keys of `data`. Keys that stay keep their ids.

        A new key gets a free id if there is one. Otherwise it evicts the key that is
        rarest in `data`, but only if it is more common than that key. Its row of each
        weight starts as the row that it had while unknown. Call it between steps.

        Args:
          data: As for `adapt`.
          weights: The variables with a row for each id, such as `embedding.weights`.
          min_count: Rarer keys stay unknown.

        Returns:
          The ids that got a new key.
        """
        variables = _refresh.checked_variables(weights, self._keys)
        counter = _counting.count(self, self._keys, data, steps=None)
        has_free_ids = self.max_tokens is not None or self._keys.grow is not False
        may_grow = has_free_ids and not self._has_fixed_width()
        change = _refresh.plan(self._keys, counter, min_count, may_grow)
        return _refresh.apply(change, self._keys, self._ids, variables)

    def reset_state(self) -> None:
        """Forgets the keys, and that they were given."""
        if (dtype := self._keys.dtype) is not None:
            self._keys.replace(tf.zeros([0], dtype), tf.zeros([0], tf.int64))
        self._keys.set_grow(None)
        self._keys_in_config = 0

    def set_vocabulary(self, vocabulary: Any) -> None:
        """Replaces the keys.

        Args:
          vocabulary: Distinct keys, which may start with the special tokens as
            `get_vocabulary` gives them. Or the path of a UTF-8 file with a key on each
            line, and no special tokens.
        """
        is_file = isinstance(vocabulary, (str, os.PathLike))
        dtype = self._keys.dtype
        if is_file:
            dtype = dtype or tf.string
            vocabulary = _vocabulary_file.read(vocabulary, dtype, self.mask_token)
        keys = _casts.as_tensor(vocabulary, dtype)
        if not isinstance(keys, tf.Tensor) or keys.shape.rank != 1 or not len(keys):
            raise ValueError(f"vocabulary must be a vector of keys, but is {keys}")
        keys = tf.cast(keys, _casts.lookup_dtype(keys.dtype, dtype))
        special = _config.as_text(self._special_tokens(keys.dtype))
        start = _config.as_text(keys[: len(special)].numpy().tolist())
        keys = keys[len(special) :] if start == special and not is_file else keys
        self._keys.check_vocabulary(keys)
        self._keys.replace(keys, tf.zeros_like(keys, tf.int64))
        self._keys.note_given()
        self._keys_in_config = 0 if is_file else len(keys)

    def vocabulary_size(self) -> int:
        """Returns the number of ids in use, with those for the mask and the unknown."""
        return self._ids.first_known + self._keys.count()

    def get_vocabulary(self, include_special_tokens: bool = True) -> list[Any]:
        """Returns the key of each id."""
        dtype = self._keys.dtype
        keys = [] if dtype is None else self._keys.read(dtype)[0].numpy().tolist()
        return _config.as_text(
            self._special_tokens(dtype) * include_special_tokens + keys
        )

    def _special_tokens(self, dtype: tf.DType | None) -> list[Any]:
        mask = [self.mask_token] * self._ids.first_unknown
        return mask + [self._oov_token(dtype)] * self.num_oov_indices

    def _oov_token(self, dtype: tf.DType | None) -> Any:
        default = "[UNK]" if dtype == tf.string else -1
        return default if self.oov_token is None else self.oov_token

    # Looking up.

    def call(self, x: TensorLike, training: bool = False) -> Any:
        if _keras_internals.wants_shapes_only():
            dtype = self._output_dtype()
            return self._encoded(_map_values(lambda k: tf.zeros_like(k, dtype), x))
        if self._keys.weight.is_in_stateless_call():
            raise ValueError(
                f"{self.name} cannot take part in a stateless call, as its keys are a "
                "hash table and no tensor. Look the keys up before that call."
            )
        if training:
            self._keys.have_trained_weights = True
        with tf.device("CPU:0"):
            if self.invert:
                return _map_values(self._keys_of, _casts.as_tensor(x, tf.int64))
            x = _casts.as_keys(self, x, self._keys.dtype)
            return self._encoded(_map_values(lambda k: self._ids_of(k, training), x))

    def _ids_of(self, keys: tf.Tensor, training: bool) -> tf.Tensor:
        if keys.dtype.is_floating and not self._has_chosen_dtype():
            _casts.refuse_floats_in_a_model(self, keys.dtype)
        vocabulary = self._keys.vocabulary_of(keys.dtype)
        _keras_internals.settle_input_dtypes(self, keys.dtype)
        keys = _casts.checked_for_merges(self, keys)
        may_grow = self._keys.grow is not False and not self._has_fixed_width()
        if training and self.trainable and may_grow:
            idx = self._add(vocabulary, keys)
        else:
            idx = vocabulary.index_of(self._assert_has_keys(keys, training))
        if self._has_fixed_width() and tf.inside_function():
            size = self._known_width() - self._ids.first_known + self._keys.masks
            is_unchanged = tf.equal(vocabulary.size(), size)
            idx = _casts.asserting(self, idx, is_unchanged, _HAS_ANOTHER_WIDTH)
        return self._ids.ids_of(keys, idx)

    def _add(self, vocabulary: Vocabulary, keys: tf.Tensor) -> tf.Tensor:
        is_shared = has_parameter_servers()
        add = vocabulary.add if is_shared else vocabulary.add_across_replicas
        if self.grow or not tf.inside_function():
            return add(keys).idx
        # The trace may run again once the layer is fixed, so it reads that flag. It
        # splits the keys because replicas cannot exchange them inside a tf.cond.
        flat = tf.reshape(keys, [-1])
        split = tf.where(self._keys.weight.value > 0, 0, tf.size(flat))
        idx = tf.concat([add(flat[:split]).idx, vocabulary.index_of(flat[split:])], 0)
        return tf.ensure_shape(tf.reshape(idx, tf.shape(keys)), keys.shape)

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

    def _assert_has_keys(self, x: tf.Tensor, training: bool = False) -> tf.Tensor:
        """Returns `x`. In a graph, this fails while the layer is empty."""
        keys = self._keys
        if (
            keys.room == 0
            or not tf.inside_function()
            or (not training and keys.count())
        ):
            return x
        size = keys.vocabulary_of(keys.dtype).size()
        return _casts.asserting(self, x, size > keys.masks, _HAS_NO_KEYS)

    def _encoded(self, ids: Any) -> Any:
        if not self._ids.is_encoded:
            return ids
        width = self._known_width()
        return _keras_internals.encode(ids, self.output_mode, width, self.sparse)

    def _has_chosen_dtype(self) -> bool:
        """The dtype of a batch may be Keras's choice, and not the user's."""
        return self._was_given_dtype or self._keys.count() > 0

    def _has_fixed_width(self) -> bool:
        """Returns whether the output has one column for each id in use."""
        return self._ids.is_encoded and not self.pad_to_max_tokens

    def _width(self) -> int | None:
        """Returns the width of an encoded output, if it is known yet."""
        if self.pad_to_max_tokens:
            return self.max_tokens
        count = self._keys.count()
        return self._ids.first_known + count if count else self._width_in_config

    def _known_width(self) -> int:
        if (width := self._width()) is None:
            raise ValueError(
                f"{self.name} needs the width of its {self.output_mode} output. Call "
                "adapt or set_vocabulary first, or set pad_to_max_tokens."
            )
        return width

    def _output_dtype(self) -> tf.DType:
        if self.invert and self._keys.dtype is None:
            raise ValueError(
                f"With invert=True, {self.name} needs a vocabulary or key_dtype"
            )
        return self._keys.dtype if self.invert else tf.int64

    # What Keras calls.

    @property
    def compute_dtype(self) -> str:
        """A Sequential with no Input makes one of this dtype."""
        dtype = tf.int64 if self.invert else self._keys.dtype
        return UNKNOWN_DTYPE if dtype is None else str(dtype.name)

    def compute_output_spec(self, x: Any, training: bool = False) -> Any:
        if x.dtype in (UNKNOWN_DTYPE, None):
            _keras_internals.set_symbolic_dtype(x, self._keys.dtype)
        elif not self.invert and not _keras_internals.wants_shapes_only():
            dtype = _casts.lookup_dtype(tf.as_dtype(x.dtype), self._keys.dtype)
            self._keys.vocabulary_of(dtype)
        if not self._ids.is_encoded:
            dtype = self._output_dtype().name
            # Keras 3.8, the last for NumPy 1, has no such flag.
            form = {"ragged": True} if getattr(x, "ragged", False) else {}
            return keras.KerasTensor(x.shape, dtype, sparse=x.sparse, **form)
        keeps_last = self.output_mode == "one_hot" and x.shape[1:][-1:] != (1,)
        shape = (*(x.shape if keeps_last else x.shape[:-1]), self._known_width())
        return keras.KerasTensor(shape, "int64", sparse=self.sparse)

    @property
    def variable_dtype(self) -> str:
        return self.compute_dtype

    def finalize_state(self) -> None:
        """Keras's own lookups need this after their keys change. Ours does not."""

    def get_config(self) -> dict[str, Any]:
        dtype, values = self._keys.dtype, None
        if self._keys_in_config and self._keys.count():
            keys = self._keys.read(dtype)[0].numpy()[: self._keys_in_config]
            values = _config.as_text(keys.tolist())
            # Keys that start like the special tokens would lose that start.
            special = _config.as_text(self._special_tokens(dtype))
            values = special + values if values[: len(special)] == special else values
        if dtype and dtype.is_floating and not self._has_chosen_dtype():
            dtype = None  # So that a copy asks for key_dtype too.
        return {
            **super().get_config(),
            **{name: _config.to_json(getattr(self, name)) for name in _IN_CONFIG},
            "key_dtype": dtype and dtype.name,
            "vocabulary": values and [*map(_config.to_json, values)],
            "width": self._width(),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Any:
        config = {**config}
        width, values = config.pop("width", None), config.pop("vocabulary", None)
        for name in {"mask_token", "oov_token"} & {*config}:
            config[name] = _config.from_json(config[name])
        if not isinstance(values, (list, type(None))):
            raise ValueError(
                f"A config must hold keys, never a path, but has {values!r}"
            )
        layer = cls(**config, vocabulary=values and [*map(_config.from_json, values)])
        layer._width_in_config = width
        return layer

    def save_own_variables(self, store: Any) -> None:
        self._keys.save(store)

    def load_own_variables(self, store: Any) -> None:
        self._keys.load(store)

    def _stored_tables(self) -> list[Lookup]:
        return [self]

    # Checkpoints and SavedModels call the rest.

    def _trackable_children(self, save_type: str = "checkpoint", **options: Any) -> Any:
        _ = self._keys.vocabulary  # A deferred restore may still be waiting for it.
        children = super()._trackable_children(save_type, **options)
        if save_type == "savedmodel":  # A trace for training reads this variable.
            return {**children, "_is_fixed": self._keys.weight.value}
        return children

    @without_autograph
    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        return {"description": tf.constant(self._keys.describe())}

    def _restore_from_tensors(self, restored_tensors: dict[str, Any]) -> tf.Operation:
        if tf.executing_eagerly():  # A SavedModel traces this, and needs none of it.
            self._keys.restore(restored_tensors["description"].numpy())
        return tf.no_op()


def _map_values(function: Callable[[tf.Tensor], tf.Tensor], x: Any) -> Any:
    if isinstance(x, tf.RaggedTensor):
        return x.with_flat_values(function(x.flat_values))
    if isinstance(x, tf.SparseTensor):
        return x.with_values(function(x.values))
    return function(x)
