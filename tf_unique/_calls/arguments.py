"""Checks and converts tensors and axes. Ranks and axis values are left to the ops."""

from __future__ import annotations

import contextlib
import operator
from collections.abc import Collection, Mapping, Sequence
from typing import Any, Union

import numpy as np
import tensorflow as tf

from tf_unique._calls import conversion, tables
from tf_unique._calls.text import Text

Axis = Union[int, "np.integer[Any]", Sequence[int], tf.Tensor, None]
TensorLike = Any  # Whatever tf.convert_to_tensor takes.
Columns = dict[Any, Any]  # Tensors, ragged ones or Text. Record i is row i of each.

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


def column(value: Any, name: str) -> Any:
    """As `tensor`, for a column of records."""
    value = tables.read(value, name)
    if not isinstance(value, (tf.RaggedTensor, Text)):
        return tensor(value, name)
    check_dtype(value.dtype, name)
    if value.shape.rank is None:
        raise ValueError(f"A ragged {name} must have a known rank, but has none")
    return value


def column_on_axis(value: Any, axis: Any, name: str) -> Any:
    """Reads a table's column. Its lists must be dense to be sliced on a later axis."""
    rows = conversion.from_column(value, name)
    if rows is value or axis is None or is_first_axis(axis, len(rows.shape)):
        return rows
    return conversion.dense_if_even(rows)


def is_first_axis(value: Any, rank: int | None = None) -> bool:
    """Returns whether an axis is a constant that names the first of `rank`."""
    known = None if value is None else tf.get_static_value(axis(value))
    return known is not None and np.ravel(known).tolist() in ([0], [-(rank or 0)])


def are_sequences(x: Any, axis_of_x: Any, name: str = "x") -> bool:
    """Returns whether the keys are the rows of a ragged tensor."""
    if axis_of_x is None or not isinstance(x, tf.RaggedTensor):
        return False
    if not is_first_axis(axis_of_x, x.shape.rank):
        raise TypeError(
            f"A ragged {name} needs axis=None, or a constant 0 for its rows, but axis "
            f"is {axis_of_x!r}"
        )
    return True


def named_columns(value: Any, names: Collection[Any], name: str) -> Mapping[Any, Any]:
    """Returns the columns of the argument `name`, which must have just these."""
    message = f"{name} must be a dict with the columns {list(names)}"
    given = tables.columns_of(value)
    if given is None:
        raise TypeError(f"{message}, but is a {type(value).__name__}")
    if {*given} != {*names}:
        raise ValueError(f"{message}, but has {list(given)}")
    return given


def columns(x: Mapping[Any, Any], axis_of_x: Any, name: str = "x") -> Columns:
    """Returns the columns of records, after the checks that need no values."""
    if not x:
        raise ValueError(f"{name} must have a column, but is an empty dict")
    if axis_of_x is not None and not is_first_axis(axis_of_x):
        raise shape_error(
            f"axis must be None or a constant 0 for a dict, but is {axis_of_x!r}"
        )
    tensors = {at: column(given, f"{name}[{at!r}]") for at, given in x.items()}
    shapes = {at: each.shape for at, each in tensors.items()}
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
