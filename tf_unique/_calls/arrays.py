"""Reads arrays, and the columns of pandas, Polars and Arrow, without changing a key."""

from __future__ import annotations

import datetime
import re
from typing import Any

import numpy as np

_DATES = (datetime.date, datetime.time, datetime.timedelta, np.datetime64)


def checked(value: Any, name: str) -> Any:
    """Returns a NumPy array, or a list if its elements are objects other than text."""
    if np.ma.isMaskedArray(value) and np.ma.is_masked(value):
        raise ValueError(
            f"{name} has masked elements, and a tensor has no mask. Replace them with "
            ".filled(value), or drop them with .compressed()."
        )
    if hasattr(value, "chunks") and getattr(value, "null_count", False):
        value = value.combine_chunks()  # Or Arrow fills holes with the first category.
    array = np.asarray(value)
    if array.dtype.kind in "mM":
        raise _date_error(name)
    # TensorFlow lacks NumPy's StringDType, and a fixed width drops trailing NULs.
    if array.dtype.kind in ("T" if array is value else "STU"):
        return np.asarray(value, object)
    is_object = array.dtype == object
    if is_object and (not array.size or isinstance(array.flat[0], (str, bytes))):
        return array
    if array is not value and array.dtype.kind in "fO":
        _refuse_integers_made_floats(value, array, name)
    return array.tolist() if is_object else array


def refuse_missing_values_and_dates(scalars: Any, name: str) -> None:
    """Names the usual reasons why a column did not convert."""
    is_text = any(isinstance(scalar, (str, bytes)) for scalar in scalars)
    for position, scalar in enumerate(scalars):
        if isinstance(scalar, _DATES):
            raise _date_error(name)
        is_nan = isinstance(scalar, float) and np.isnan(scalar)
        if repr(scalar) in ("None", "<NA>") or (is_nan and is_text):
            raise _missing_value_error(name, position, is_text)


def _refuse_integers_made_floats(column: Any, array: Any, name: str) -> None:
    """pandas, Polars and Arrow do that to make room for a NaN, or for other fields."""
    dtype = repr(getattr(column, "dtype", getattr(column, "type", float)))
    if re.search("(?i)struct.*int", dtype):
        raise ValueError(f"{name} holds structs. Pass their fields as a dict.")
    if not re.search(r"(?i)float|double|dtype\('O'\)", dtype):
        for position in np.flatnonzero(_is_nan(array))[:1]:
            raise _missing_value_error(name, position, is_text=False)


def _is_nan(array: Any) -> Any:
    """An element that is an array counts if it holds one."""
    if array.dtype != object:
        return array.dtype.kind == "f" and np.isnan(array)
    return [isinstance(row, np.ndarray) and np.any(_is_nan(row)) for row in array.flat]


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
