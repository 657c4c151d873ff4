"""Reads the values of a column, and refuses those that a tensor cannot hold."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa

from tf_unique._calls import arrays as errors
from tf_unique._calls.arrow import arrays
from tf_unique._calls.tables import GROUPING_ADVICE

_NUMBERS = (int, float, complex, np.number, np.bool_)


def of(column: Any, name: str) -> Any:
    """Returns an array, `Text`, or a dense or ragged tensor."""
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return np.asarray(column)
    array = arrays.read(column, name, lists=(list, tuple))
    try:
        if not arrays.holds_objects(array):
            return _values(array, name)
        if all(issubclass(each, _NUMBERS) for each in {*map(type, array)}):
            return np.asarray(column)  # Python's numbers convert as they do in a list.
        errors.refuse_missing_values_and_dates(array, name)
        raise ValueError(f"{name} holds Python objects that no one dtype can hold.")
    except ValueError as error:
        raise ValueError(f"{error} {GROUPING_ADVICE}") from None


def _values(array: pa.Array, name: str, *outer_splits: Any) -> Any:
    kind = array.type
    if pa.types.is_temporal(kind):
        raise errors.date_error(name)
    is_text = arrays.is_text(kind) or pa.types.is_dictionary(kind)
    if array.null_count and not pa.types.is_floating(kind):
        position = array.is_null().index(True).as_py()
        for splits in outer_splits:
            position = np.searchsorted(splits, position, "right") - 1
        raise errors.missing_value_error(name, position, is_text)
    if is_text:
        return arrays.text(array)
    if arrays.is_list(array):
        inner, splits = arrays.list_parts(array)
        values = _values(inner, name, splits, *outer_splits)
        return arrays.in_lists(array, values, splits)
    if pa.types.is_null(kind):
        return np.empty(0, object)
    if pa.types.is_primitive(kind):
        return arrays.numbers(array)
    if pa.types.is_struct(kind):
        raise ValueError(f"{name} holds structs. Pass their fields as a dict.")
    raise ValueError(f"{name} holds {kind}, and TensorFlow has no dtype for that.")
