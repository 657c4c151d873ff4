"""Turns a column of any type into columns that are equal just where it is.

dates   [ 2020-01-02  null  1970-01-01 ]  ->  [ 18263 0 0 ]  and  [ 1 0 1 ]
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from tf_unique._calls.arrow import arrays
from tf_unique._calls.text import as_strings


def of(column: Any, name: str) -> list[Any]:
    array = arrays.from_column(column)
    if array is None:
        return [np.asarray(column)]
    if arrays.holds_objects(column) and pa.types.is_temporal(array.type):
        # Arrow gives them all the type and the precision of the first.
        is_valid = arrays.numbers(array.is_valid())
        if array.drop_null().to_pylist() != np.asarray(column)[is_valid].tolist():
            raise _mixed_error(name)
    return _columns(array, name)


def _mixed_error(name: str) -> ValueError:
    return ValueError(f"{name} holds values of mixed types. Convert them to one type.")


def _columns(array: pa.Array, name: str) -> list[Any]:
    if isinstance(array.type, pa.BaseExtensionType):
        array = arrays.plain(array.storage)
    kind = array.type
    if pa.types.is_dictionary(kind):
        array, kind = array.indices, kind.index_type
    if pa.types.is_floating(kind):
        return [arrays.numbers(array)]
    if pa.types.is_union(kind):
        raise _mixed_error(name)
    if pa.types.is_null(kind):
        return [np.zeros(len(array), bool)]
    # A struct may have no fields, and still has rows.
    needs_validity = array.null_count or pa.types.is_struct(kind)
    validity = [arrays.numbers(array.is_valid())] if needs_validity else []
    return [*_where_valid(array, name, *validity), *validity]


def _where_valid(array: pa.Array, name: str, is_valid: Any = None) -> list[Any]:
    """All missing values are alike in these."""
    kind = array.type
    if arrays.is_text(kind):
        return [arrays.text(array if is_valid is None else array.fill_null(""))]
    if pa.types.is_boolean(kind):
        return [arrays.numbers(array.fill_null(False))]
    if pa.types.is_struct(kind):
        fields = map(arrays.plain, array.flatten())
        return [part for field in fields for part in _columns(field, name)]
    if arrays.is_list(kind):
        values, splits = arrays.list_parts(array)
        return [
            tf.RaggedTensor.from_row_splits(as_strings(part), splits, validate=False)
            for part in _columns(values, name)
        ]
    size = kind.bit_width // 8
    words = np.frombuffer(array.buffers()[1] or b"", np.uint8)
    words = words[array.offset * size :][: len(array) * size].view(f"u{min(size, 8)}")
    words = words.reshape(len(array), max(size // 8, 1))
    return [words if is_valid is None else words * is_valid[:, None]]
