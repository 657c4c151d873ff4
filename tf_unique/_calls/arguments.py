"""Checks and converts tensors and axes. Ranks and axis values are left to the ops."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Union

import numpy as np
import tensorflow as tf

from tf_unique._calls import conversion

Axis = Union[int, "np.integer[Any]", Sequence[int], tf.Tensor, None]
TensorLike = Any  # Whatever tf.convert_to_tensor takes.
Columns = dict[Any, tf.Tensor]  # Record i is row i of each.

MAX_KEYS = 2**31 - 1
INEXACT_DTYPES = frozenset(
    [tf.float16, tf.bfloat16, tf.float32, tf.float64, tf.complex64, tf.complex128]
)
KEY_DTYPES = INEXACT_DTYPES.union(
    [tf.int8, tf.int16, tf.int32, tf.int64, tf.uint8, tf.uint16, tf.uint32, tf.uint64],
    [tf.bool, tf.string],
)
INDEX_DTYPES = (tf.int32, tf.int64)
BOOLS = (bool, np.bool_)


def tensor(value: Any, name: str, are_keys: bool = True) -> tf.Tensor:
    """Returns the argument `name` as a tensor of a dtype that can be a key."""
    if not isinstance(value, tf.Tensor):
        if isinstance(value, (tf.RaggedTensor, tf.SparseTensor)):
            raise TypeError(
                f"{name} must be dense, but is a {type(value).__name__}. Pass its "
                "values. A ragged x needs axis=None or 0, or unique_per_row."
            )
        value = conversion.to_tensor(value, name, are_keys)
    check_dtype(value.dtype, name)
    return value


def check_dtype(dtype: tf.DType, name: str) -> None:
    if dtype not in KEY_DTYPES:
        raise TypeError(
            f"{name} must be bool, an integer of 8 to 64 bits, float16, bfloat16, "
            f"float32, float64, complex or string, but is {dtype.name}"
        )


def keys(
    x: Any, axis: Any, name: str = "x"
) -> tuple[tf.Tensor, tf.RaggedTensor | None]:
    """Returns a dense `x` and `None`, or a ragged one's flat values and itself."""
    if axis is None and isinstance(x, tf.RaggedTensor):
        return tensor(x.flat_values, name), x
    return tensor(x, name), None


def named_columns(value: Any, names: Collection[Any], name: str) -> Mapping[Any, Any]:
    """Returns the columns of the argument `name`, which must have just these."""
    message = f"{name} must be a dict with the columns {list(names)}"
    given = conversion.columns_of(value)
    if given is None:
        raise TypeError(f"{message}, but is a {type(value).__name__}")
    if {*given} != {*names}:
        raise ValueError(f"{message}, but has {list(given)}")
    return given


def columns(x: Mapping[Any, Any], axis_of_x: Any, name: str = "x") -> Columns:
    """Returns the columns of records, after the checks that need no values."""
    if not x:
        raise ValueError(f"{name} must have a column, but is an empty dict")
    known_axis = axis(axis_of_x)
    if known_axis is not None and not np.array_equal(
        np.ravel(tf.get_static_value(known_axis)), [0]
    ):
        raise shape_error(
            f"axis must be None or a constant 0 for a dict, but is {axis_of_x!r}"
        )
    tensors = {at: tensor(column, f"{name}[{at!r}]") for at, column in x.items()}
    shapes = {at: column.shape for at, column in tensors.items()}
    lengths = {shape[0] for shape in shapes.values() if shape.rank} - {None}
    if len(lengths) > 1 or any(shape.rank == 0 for shape in shapes.values()):
        raise shape_error(
            f"The columns of {name} must share their first dimension, but have the "
            f"shapes {', '.join(f'{at!r}: {shape}' for at, shape in shapes.items())}"
        )
    return tensors


def shape_error(message: str) -> Exception:
    """Returns the error that an op raises for a wrong rank or axis."""
    if tf.executing_eagerly():
        return tf.errors.InvalidArgumentError(None, None, message)
    return ValueError(message)


def axis(value: Any) -> int | tf.Tensor | None:
    """Returns an axis as a Python int if it is one, or else as a tensor."""
    if value is None or (type(value) is int and abs(value) <= MAX_KEYS):
        return value
    message = (
        "axis must be None, an int, a list of one int, or an int32 or int64 tensor"
    )
    try:
        entries = tf.nest.flatten(value)
        if any(isinstance(entry, (*BOOLS, float)) for entry in entries):
            raise TypeError
        if isinstance(value, (list, tuple)) and not any(map(tf.is_tensor, entries)):
            tensor = _host_constant(value)
        elif isinstance(value, (int, np.integer, np.ndarray)):
            tensor = _host_constant(np.asarray(value).tolist())
        else:
            tensor = tf.convert_to_tensor(value)
    except (TypeError, ValueError, OverflowError):
        raise TypeError(f"{message}, but is {value!r}") from None
    if tensor.dtype not in INDEX_DTYPES:
        raise TypeError(f"{message}, but is {tensor.dtype.name}")
    return tensor


def _host_constant(integers: Any) -> tf.Tensor:
    """TensorFlow keeps int32 on the host, where a GPU kernel reads the axis."""
    wide = np.array(tf.nest.map_structure(operator.index, integers), np.int64)
    narrow = wide.astype(np.int32)
    with tf.device("CPU:0") if tf.executing_eagerly() else contextlib.nullcontext():
        return tf.constant(narrow if np.array_equal(narrow, wide) else wide)
