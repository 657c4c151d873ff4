"""Reads NumPy's arrays without changing a key, and names what a tensor cannot hold."""

from __future__ import annotations

import datetime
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
    array = np.asarray(value)
    if array.dtype.kind in "mM":
        raise date_error(name)
    # TensorFlow lacks NumPy's StringDType, and a fixed width drops trailing NULs.
    if array.dtype.kind in ("T" if array is value else "STU"):
        return np.asarray(value, object)
    is_text = not array.size or isinstance(array.flat[0], (str, bytes))
    return array.tolist() if array.dtype == object and not is_text else array


def refuse_missing_values_and_dates(scalars: Any, name: str) -> None:
    """Names the usual reasons why a list did not convert."""
    is_text = any(isinstance(scalar, (str, bytes)) for scalar in scalars)
    for position, scalar in enumerate(scalars):
        if isinstance(scalar, _DATES):
            raise date_error(name)
        is_nan = isinstance(scalar, float) and np.isnan(scalar)
        if scalar is None or type(scalar).__name__ == "NAType" or (is_nan and is_text):
            raise missing_value_error(name, position, is_text)


def missing_value_error(name: str, position: int, is_text: bool) -> ValueError:
    fill = "''" if is_text else "-1"
    return ValueError(
        f"{name} has a missing value at position {position}, and only a tensor of "
        f"floats can hold one. Replace missing values, as with .fillna({fill}), or "
        "drop them with .dropna()."
    )


def date_error(name: str) -> ValueError:
    return ValueError(
        f"{name} holds dates or times, and TensorFlow has no dtype for them. Convert "
        "them to integers, as with np.asarray(dates, 'datetime64[ns]').view('int64')."
    )
