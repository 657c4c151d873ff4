"""Converts input to tensors, and refuses what TensorFlow would silently change."""

from __future__ import annotations

import datetime
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

_PYTHON_SCALARS = frozenset([bool, int, float, complex, str, bytes])
_DATES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64)


def columns_of(value: Any) -> Mapping[Any, Any] | None:
    """Returns the columns of a dict or a data frame, or `None` for anything else."""
    if isinstance(value, tf.Tensor):  # The quickest test, which settles most calls.
        return None
    if isinstance(value, Mapping):
        return value
    if hasattr(type(value), "columns"):
        # Arrow's `columns` are the values. Those of pandas and Polars are the names.
        names = getattr(type(value), "column_names", None) and value.column_names
        return {name: value[name] for name in names or value.columns}
    return None


def to_tensor(value: Any, name: str, are_keys: bool = True) -> tf.Tensor:
    """As `tf.convert_to_tensor`. Only values that are not keys may round together."""
    if tf.is_tensor(value):
        return tf.convert_to_tensor(value)
    if columns_of(value) is not None:
        raise ValueError(
            f"{name} must be one array, but is a {type(value).__name__} of columns. "
            "Pass one column, or stack them in one dtype."
        )
    if hasattr(value, "__array__"):
        value = _checked_array(value, name)
    scalars = None if isinstance(value, np.ndarray) else scalars_in(value, name)
    try:
        tensor = tf.convert_to_tensor(value)
    except (TypeError, ValueError, tf.errors.InvalidArgumentError) as error:
        if value is not None:
            refuse_missing_values_and_dates(scalars_in(value, name), name)
        message = f"{name} must convert to a tensor"
        if isinstance(value, (list, tuple)) and name == "x":
            message += ", or be a dict if its columns differ in dtype or shape"
        if isinstance(error, tf.errors.OpError):
            raise type(error)(None, None, f"{message}: {error.message}") from None
        raise type(error)(f"{message}: {error}") from None
    if are_keys and scalars is not None:
        refuse_merges(scalars, tensor.dtype, name)
    return tensor


def scalars_in(value: Any, name: str) -> Any:
    """Returns a vector of the Python objects in nested lists, without the tensors."""
    leaves = tf.nest.flatten(value)
    if {*map(type, leaves)} <= _PYTHON_SCALARS:
        return np.array(leaves, object)
    parts = [
        np.array(_checked_array(leaf, name), object).ravel()
        for leaf in leaves
        if not tf.is_tensor(leaf)
    ]
    return np.concatenate([np.empty(0, object), *parts])


def refuse_merges(numbers: Any, dtype: tf.DType, name: str) -> None:
    """Raises if two Python numbers that differ are equal in `dtype`."""
    if not (dtype.is_floating or dtype.is_complex):
        return
    rounded = round_to(numbers, dtype)
    order = np.argsort(rounded)
    ties = np.flatnonzero(rounded[order[:-1]] == rounded[order[1:]])
    left, right = numbers[order[ties]], numbers[order[ties + 1]]
    for at in np.flatnonzero(left != right)[:1]:
        low, high = sorted([left[at], right[at]], key=lambda n: (n.real, n.imag))
        raise ValueError(
            f"{low!r} and {high!r} in {name} would become one key, as {dtype.name} "
            "can't tell them apart. Pass a NumPy array of a dtype that can, such as "
            "np.array(values, np.float64), or np.int64 for large integers."
        )


def round_to(numbers: Any, dtype: tf.DType) -> Any:
    with np.errstate(over="ignore"):
        wide = numbers.astype(complex if dtype.is_complex else float)
        return wide.astype(dtype.as_numpy_dtype)


def refuse_missing_values_and_dates(scalars: Any, name: str) -> None:
    """Names the usual reasons why a column did not convert."""
    is_text = any(isinstance(scalar, (str, bytes)) for scalar in scalars)
    for position, scalar in enumerate(scalars):
        if isinstance(scalar, _DATES):
            raise _date_error(name)
        is_nan = isinstance(scalar, float) and np.isnan(scalar)
        if repr(scalar) in ("None", "<NA>") or (is_nan and is_text):
            raise _missing_value_error(name, position, is_text)


def _checked_array(value: Any, name: str) -> Any:
    """Returns a NumPy array, or a list if its elements are objects other than text."""
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise ValueError(
            f"{name} has masked elements, and a tensor has no mask. Replace them with "
            ".filled(value), or drop them with .compressed()."
        )
    array = np.asarray(value)
    if array.dtype.kind in "mM":
        raise _date_error(name)
    if array.dtype == object:
        is_text = not array.size or isinstance(array.flat[0], (str, bytes))
        return array if is_text else array.tolist()
    # pandas and Arrow turn integers into floats to make room for a NaN.
    own_dtype = getattr(value, "dtype", getattr(value, "type", float))
    if array is not value and not re.search("(?i)float|double", repr(own_dtype)):
        for position in np.flatnonzero(array.dtype.kind == "f" and np.isnan(array))[:1]:
            raise _missing_value_error(name, position, is_text=False)
    return array


def _missing_value_error(name: str, position: int, is_text: bool) -> ValueError:
    fill = "''" if is_text else "-1"
    return ValueError(
        f"{name} has a missing value at position {position}, and only a tensor of "
        f"floats can hold one. Replace missing values, as with .fillna({fill}), or "
        "drop them with .dropna()."
    )


def _date_error(name: str) -> ValueError:
    return ValueError(
        f"{name} holds dates or times, and TensorFlow has no dtype for them. Convert "
        "them to integers, as with np.asarray(dates, 'datetime64[ns]').view('int64')."
    )
