"""Reads the values of a column, and refuses those that a tensor cannot hold."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from tf_unique._calls import arrays as errors
from tf_unique._calls.arrow import arrays
from tf_unique._calls.text import as_strings


def of(column: Any, name: str) -> Any:
    """Returns an array, a list, `Text` or a ragged tensor."""
    array = arrays.from_column(column)
    if array is None:
        return np.asarray(column)
    is_list, holds_objects = arrays.is_list(array.type), arrays.holds_objects(column)
    if holds_objects and not is_list and not arrays.is_text(array.type):
        return np.asarray(column)  # Python's numbers convert as they do in a list.
    if pa.types.is_struct(array.type) and _is_matrix(column, array.type):
        return np.asarray(column)
    values = _values(array, name)
    if not is_list or isinstance(values, tf.RaggedTensor):
        return values
    if holds_objects:
        return np.asarray(column)
    is_nested = np.asarray(column[:1]).dtype == object
    return _as_in_a_list(values) if is_nested else values


def _is_matrix(column: Any, fields: pa.StructType) -> bool:
    """Polars makes one of structs, but turns their integers into floats for it."""
    has_integers = any(pa.types.is_integer(field.type) for field in fields)
    return not has_integers and np.ndim(column[:1]) == 2


def _as_in_a_list(values: Any) -> Any:
    """TensorFlow gives the integers of nested lists the narrowest of two dtypes."""
    if values.dtype.kind in "iu" and values.size:
        for dtype in (np.int32, np.int64):
            if (
                np.iinfo(dtype).min
                <= values.min()
                <= values.max()
                <= np.iinfo(dtype).max
            ):
                return values.astype(dtype, copy=False)
    return values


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
    if arrays.is_list(kind):
        values, splits = arrays.list_parts(array)
        return _in_rows(
            as_strings(_values(values, name, splits, *outer_splits)), splits
        )
    if pa.types.is_null(kind):
        return np.empty(0, object)
    if pa.types.is_primitive(kind):
        return arrays.numbers(array)
    advice = (
        "Pass their fields as a dict" if pa.types.is_struct(kind) else "Convert them"
    )
    raise ValueError(
        f"{name} holds {'structs' if pa.types.is_struct(kind) else kind}, and "
        f"TensorFlow has no dtype for them. {advice}. Only duplicated takes them."
    )


def _in_rows(values: Any, splits: Any) -> Any:
    lengths = np.diff(splits)
    if isinstance(values, tf.RaggedTensor) or np.any(lengths != lengths[:1]):
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)
    return np.reshape(values, [len(lengths), lengths[:1].sum(), *values.shape[1:]])
