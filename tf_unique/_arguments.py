"""Checks and converts arguments. Ranks and axis values are left to the ops."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Union

import numpy as np
import tensorflow as tf

from tf_unique import _fill_value

Algorithm = Literal["auto", "hash", "sort"]
Axis = Union[int, "np.integer[Any]", Sequence[int], tf.Tensor, None]
TensorLike = Any  # Whatever tf.convert_to_tensor takes.

MAX_KEYS = 2**31 - 1
INEXACT_DTYPES = frozenset(
    [tf.float16, tf.bfloat16, tf.float32, tf.float64, tf.complex64, tf.complex128]
)
KEY_DTYPES = INEXACT_DTYPES.union(
    [tf.int8, tf.int16, tf.int32, tf.int64, tf.uint8, tf.uint16, tf.uint32, tf.uint64],
    [tf.bool, tf.string],
)
_INDEX_DTYPES = (tf.int32, tf.int64)
_BOOLS = (bool, np.bool_)


class Options(NamedTuple):
    """The checked options of one call."""

    out_idx: tf.DType = tf.int32
    sorted: bool = False
    equal_nan: bool = False
    size: int | None = None
    fill_value: tf.Tensor | None = None
    algorithm: Algorithm = "auto"


DEFAULTS = Options()


def tensor(value: Any, name: str) -> tf.Tensor:
    """Returns the argument `name` as a tensor of a dtype that can be a key."""
    if not isinstance(value, tf.Tensor):
        if isinstance(value, (tf.RaggedTensor, tf.SparseTensor)):
            raise TypeError(
                f"{name} must be dense, but is a {type(value).__name__}. Pass its "
                "values. Ragged keys suit axis=None, and unique_per_row."
            )
        try:
            value = tf.convert_to_tensor(value)
        except (TypeError, ValueError) as error:
            raise type(error)(f"{name} must convert to a tensor: {error}") from None
    if value.dtype not in KEY_DTYPES:
        raise TypeError(
            f"{name} must be bool, an integer of 8 to 64 bits, float16, bfloat16, "
            f"float32, float64, complex or string, but is {value.dtype.name}"
        )
    return value


def keys(
    x: Any, axis: Any, name: str = "x"
) -> tuple[tf.Tensor, tf.RaggedTensor | None]:
    """Returns a dense `x` and `None`, or a ragged one's flat values and itself."""
    if axis is None and isinstance(x, tf.RaggedTensor):
        return tensor(x.flat_values, name), x
    return tensor(x, name), None


def shape_error(message: str) -> Exception:
    """Returns the error that an op raises for a wrong rank or axis."""
    if tf.executing_eagerly():
        return tf.errors.InvalidArgumentError(None, None, message)
    return ValueError(message)


def are_defaults(
    out_idx: Any,
    sorted: Any,
    equal_nan: Any,
    size: Any,
    fill_value: Any,
    algorithm: Any,
) -> bool:
    """Most calls set nothing, and a small one would feel the checks."""
    return (
        out_idx is DEFAULTS.out_idx
        and sorted is equal_nan is False
        and size is fill_value is None
        and algorithm is DEFAULTS.algorithm
    )


def options(
    x: tf.Tensor,
    *,
    out_idx: Any = tf.int32,
    sorted: Any = False,
    equal_nan: Any = False,
    size: Any = None,
    fill_value: Any = None,
    algorithm: Any = "auto",
) -> Options:
    """Returns the options of a call on `x`."""
    if are_defaults(out_idx, sorted, equal_nan, size, fill_value, algorithm):
        return DEFAULTS
    if not isinstance(algorithm, str) or algorithm not in ("auto", "hash", "sort"):
        raise ValueError(
            f"algorithm must be 'auto', 'hash' or 'sort', but is {algorithm!r}"
        )
    if fill_value is not None and size is None:
        raise ValueError(f"fill_value needs size, but is {fill_value!r} without one")
    if fill_value is not None:
        fill_value = _fill_value.convert(fill_value, x.dtype)
    return Options(
        out_idx=_index_dtype(out_idx),
        sorted=_flag("sorted", sorted),
        equal_nan=_flag("equal_nan", equal_nan),
        size=None if size is None else _size(size),
        fill_value=fill_value,
        algorithm=algorithm,  # type: ignore[arg-type]
    )


def axis(value: Any) -> int | tf.Tensor | None:
    """Returns an axis as a Python int if it is one, or else as a tensor."""
    if value is None or (type(value) is int and abs(value) <= MAX_KEYS):
        return value
    takes = "axis must be None, an int, a list of one int, or an int32 or int64 tensor"
    try:
        entries = tf.nest.flatten(value)
        if any(isinstance(entry, (*_BOOLS, float)) for entry in entries):
            raise TypeError
        if isinstance(value, (list, tuple)) and not any(map(tf.is_tensor, entries)):
            tensor = _host_constant(value)
        elif isinstance(value, (int, np.integer, np.ndarray)):
            tensor = _host_constant(np.asarray(value).tolist())
        else:
            tensor = tf.convert_to_tensor(value)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{takes}, but is {value!r}") from None
    if tensor.dtype not in _INDEX_DTYPES:
        raise TypeError(f"{takes}, but is {tensor.dtype.name}")
    return tensor


def _host_constant(integers: Any) -> tf.Tensor:
    """TensorFlow keeps int32 on the host, where a GPU kernel reads the axis."""
    wide = np.array(tf.nest.map_structure(operator.index, integers), np.int64)
    narrow = wide.astype(np.int32)
    with tf.device("CPU:0") if tf.executing_eagerly() else contextlib.nullcontext():
        return tf.constant(narrow if np.array_equal(narrow, wide) else wide)


def _index_dtype(out_idx: Any) -> tf.DType:
    try:
        dtype = tf.as_dtype(out_idx)
    except (TypeError, ValueError):
        dtype = None
    if dtype not in _INDEX_DTYPES:
        raise TypeError(f"out_idx must be tf.int32 or tf.int64, but is {out_idx!r}")
    return dtype


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, _BOOLS):
        raise TypeError(f"{name} must be True or False, but is {value!r}")
    return bool(value)


def _size(size: Any) -> int:
    if isinstance(size, bool) or not isinstance(size, (int, np.integer)):
        raise TypeError(f"size must be a Python int or None, but is {size!r}")
    if not 0 <= size <= MAX_KEYS:
        raise ValueError(f"size must be from 0 to {MAX_KEYS}, but is {size}")
    return int(size)
