"""The arguments of a `Lookup`: their checks, and their form in its config."""

from __future__ import annotations

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from tf_unique._calls import options
from tf_unique._calls.arguments import TensorLike
from tf_unique.layers import _config
from tf_unique.layers._ids import IdLayout
from tf_unique.layers._keyed_layer import KeyedLayer
from tf_unique.layers._keys import Keys

_OUTPUT_MODES = ("int", "one_hot", "multi_hot", "count")
_OOV_METHODS = ("floormod", "farmhash")
_IN_CONFIG = (
    *("max_tokens", "mask_token", "equal_nan", "num_oov_indices", "oov_token"),
    *("invert", "output_mode", "pad_to_max_tokens", "sparse", "oov_method", "salt"),
)


class ConfiguredLookup(KeyedLayer):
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
        **layer_arguments: Any,
    ) -> None:
        super().__init__(**layer_arguments)
        self.max_tokens = options.optional_length("max_tokens", max_tokens)
        self.mask_token, self.oov_token = map(_config.plain, (mask_token, oov_token))
        self.num_oov_indices = options.length("num_oov_indices", num_oov_indices)
        self.invert = options.flag("invert", invert)
        self.output_mode, self.oov_method = output_mode, oov_method
        self.pad_to_max_tokens = options.flag("pad_to_max_tokens", pad_to_max_tokens)
        self.sparse = options.flag("sparse", sparse)
        self.salt = _checked_salt(salt)
        self._check_arguments()
        self.supports_masking, self.supports_jit = output_mode == "int", False
        self._keys_in_config = 0  # So many of the first were given as values.
        self._width_in_config: int | None = None  # It serves until the keys are loaded.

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
            self._was_given_dtype = True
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

    @property
    def _width(self) -> int | None:
        """That of an encoded output, if it is known yet."""
        if self.pad_to_max_tokens:
            return self.max_tokens
        count = self._keys.count()
        return self._ids.first_known + count if count else self._width_in_config

    def _may_grow(self) -> bool:
        if self._ids.is_encoded:
            return self.pad_to_max_tokens
        return self.max_tokens is not None or not self._keys.is_fixed

    def _special_tokens(self, dtype: tf.DType | None) -> list[Any]:
        mask = [self.mask_token] * self._ids.first_unknown
        return mask + [self._oov_token(dtype)] * self.num_oov_indices

    def _oov_token(self, dtype: tf.DType | None) -> Any:
        default = "[UNK]" if dtype == tf.string else -1
        return default if self.oov_token is None else self.oov_token

    def get_config(self) -> dict[str, Any]:
        dtype, values = self._keys.key_dtype, None
        if self._keys_in_config and self._keys.count():
            keys = self._keys.read(dtype)[0].numpy()[: self._keys_in_config]
            values = _config.as_text(keys.tolist())
            # Keys that start like the special tokens would lose that start.
            special = _config.as_text(self._special_tokens(dtype))
            values = special + values if values[: len(special)] == special else values
        if dtype and dtype.is_floating and not self._has_chosen_dtype:
            dtype = None  # So that a copy asks for key_dtype too.
        return {
            **super().get_config(),
            **{name: _config.to_json(getattr(self, name)) for name in _IN_CONFIG},
            "key_dtype": dtype and dtype.name,
            "vocabulary": values and [*map(_config.to_json, values)],
            "width": self._width,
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


def _checked_salt(salt: Any) -> Any:
    pair = salt if isinstance(salt, (tuple, list)) else [salt, salt]
    if salt is None:
        return None
    if len(pair) != 2 or not all(isinstance(n, (int, np.integer)) for n in pair):
        raise ValueError(f"salt must be None, an int or two of them, but is {salt!r}")
    return [*map(int, pair)]
