"""The options that the functions share. This is their one description in Python."""

from __future__ import annotations

import operator
from typing import Any, Literal, NamedTuple, get_args

import numpy as np
import tensorflow as tf

from tf_unique._calls import constants
from tf_unique._calls.arguments import (
    BOOLS,
    INDEX_DTYPES,
    MAX_KEYS,
    Columns,
    named_columns,
)

Algorithm = Literal["auto", "hash", "sort"]


class Options(NamedTuple):
    """Each field reaches the op's argument of the same name."""

    out_idx: tf.DType = tf.int32
    sorted: bool = False
    equal_nan: Any = False  # Once checked, a bool.
    size: int | None = None
    fill_value: Any = None  # Once checked, a scalar tensor, or a dict of them.
    algorithm: Algorithm = "auto"

    def are_defaults(self) -> bool:
        """Most calls set no option, and the checks would slow a small one."""
        return all(map(operator.is_, self, _DEFAULTS))

    def checked(self, x: tf.Tensor | Columns, is_tabular: bool = False) -> Options:
        """Returns them as the backends take them, for the keys `x`."""
        if self.are_defaults() and not is_tabular:
            return _CHECKED_DEFAULTS
        equal_nan = is_tabular if self.equal_nan is None else self.equal_nan
        # Unlike the constructor, `_make` fails if a field is forgotten.
        return Options._make(
            [
                _index_dtype(self.out_idx),
                flag("sorted", self.sorted),
                flag("equal_nan", equal_nan),
                optional_length("size", self.size),
                _fill_value(self.fill_value, self.size, x),
                _algorithm(self.algorithm),
            ]
        )


_DEFAULTS, _CHECKED_DEFAULTS = Options(equal_nan=None), Options()


def _index_dtype(out_idx: Any) -> tf.DType:
    try:
        dtype = tf.as_dtype(out_idx)
    except (TypeError, ValueError):
        dtype = None
    if dtype not in INDEX_DTYPES:
        raise TypeError(f"out_idx must be tf.int32 or tf.int64, but is {out_idx!r}")
    return dtype


def flag(name: str, value: Any) -> bool:
    if not isinstance(value, BOOLS):
        raise TypeError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def optional_length(name: str, value: Any) -> int | None:
    return None if value is None else length(name, value)


def length(name: str, value: Any) -> int:
    if isinstance(value, bool) or not isinstance(value, (int, np.integer)):
        raise TypeError(f"{name} must be a Python int, but is {value!r}")
    if not 0 <= value <= MAX_KEYS:
        raise ValueError(f"{name} must be from 0 to {MAX_KEYS}, but is {value}")
    return int(value)


def _fill_value(value: Any, size: Any, x: tf.Tensor | Columns) -> Any:
    if value is None:
        return None
    if size is None:
        raise ValueError(f"fill_value needs size, but is {value!r} without one")
    if isinstance(x, tf.RaggedTensor):
        raise ValueError(
            f"Ragged keys are padded with empty rows, but fill_value is {value!r}"
        )
    if not isinstance(x, dict):
        return constants.fill_value(value, x.dtype)
    dense = [name for name in x if not isinstance(x[name], tf.RaggedTensor)]
    value = named_columns(value, dense, "fill_value")
    return {name: constants.fill_value(value[name], x[name].dtype) for name in dense}


def _algorithm(name: Any) -> str:
    if not isinstance(name, str) or name not in get_args(Algorithm):
        raise ValueError(f"algorithm must be 'auto', 'hash' or 'sort', but is {name!r}")
    return name
