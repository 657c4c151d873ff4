"""Turns a column of any type into parts: columns that are all equal just where it is.

dates   [ 2020-01-02  null  1970-01-01 ]  ->  [ 18263 0 0 ]  and  [ 1 0 1 ]

`duplicated` has one side, and a lookup has two, whose parts must be made alike. So
each function takes a list of sides, and each part has an entry for each side.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from tf_unique._calls import tables
from tf_unique._calls.arrow import arrays, common_type
from tf_unique._calls.text import as_strings

Part = list[Any]
_STR_AND_BYTES = {pa.string(), pa.binary()}  # As objects, these two never match.


def can_compare(x: Any, keys: Any) -> bool:
    """Returns whether a column meets a column, a NumPy vector or a flat list."""
    column, other = (x, keys) if tables.is_column(x) else (keys, x)
    if isinstance(other, (list, tuple)):
        rows = (list, np.ndarray, *([] if arrays.holds_objects(column) else [tuple]))
        return not any(isinstance(each, rows) or tf.is_tensor(each) for each in other)
    return tables.is_column(other) or (type(other) is np.ndarray and other.ndim == 1)


def of_rows(columns: list[Any], name: str) -> list[Part]:
    return _parts(_read(columns, name), name)


def of_keys(
    columns: list[Any], name: str, flatten: bool
) -> tuple[list[Part], Callable[[Any], Any]]:
    """With `flatten`, the keys of a column of lists are their elements.

    Also returns a function that gives a result for each key the form of the first side.
    """
    x, *others = _read(columns, name)
    while flatten and any(map(arrays.is_list, others)):
        others = [arrays.list_parts(keys)[0] for keys in others]
    levels, depth_of_a_key = [], 0 if flatten else _depth([x, *others][-1])
    while _depth(x) > depth_of_a_key:
        values, splits = arrays.list_parts(x)
        levels.append((x, splits))
        x = values

    def in_form_of_x(results: Any) -> Any:
        for lists, splits in reversed(levels):
            results = arrays.in_lists(lists, results, splits)
        return results

    return _parts([x, *others], name), in_form_of_x


def _depth(array: Any) -> int:
    return 1 + _depth(arrays.plain(array.values)) if arrays.is_list(array) else 0


def _read(columns: list[Any], name: str) -> list[Any]:
    if isinstance(columns[0], (list, tuple)):
        return _read(columns[::-1], name)[::-1]
    first = arrays.read(columns[0], name)
    if len(columns) == 1:
        return [first]
    if isinstance(columns[1], (list, tuple)):
        return [first, common_type.of_literal(columns[1], first, name)]
    sides = [first, arrays.read(columns[1], name)]
    are_objects = all(tables.is_column(c) and arrays.holds_objects(c) for c in columns)
    if (
        are_objects
        and {getattr(side, "type", None) for side in sides} == _STR_AND_BYTES
    ):
        return [np.asarray(column) for column in columns]
    return sides


def _parts(sides: list[Any], name: str) -> list[Part]:
    if any(map(arrays.holds_objects, sides)):
        return [_codes_of_objects(sides)]
    if len(sides) == 2:
        sides = common_type.of_arrays(sides[0], sides[1], name)
    if isinstance(sides[0].type, pa.BaseExtensionType):
        sides = [arrays.plain(side.storage) for side in sides]
    if pa.types.is_dictionary(sides[0].type):
        sides = [side.indices for side in sides]
    kind = sides[0].type
    if pa.types.is_floating(kind):
        return [[*map(arrays.numbers, sides)]]
    if pa.types.is_union(kind):
        return [_codes_of_objects(sides)]
    # A struct may have no fields, and a null has no value, but both have rows.
    has_no_values = pa.types.is_struct(kind) or pa.types.is_null(kind)
    parts = [] if pa.types.is_null(kind) else _values(sides, name)
    if has_no_values or any(side.null_count for side in sides):
        parts.append([arrays.numbers(side.is_valid()) for side in sides])
    return parts


def _values(sides: list[pa.Array], name: str) -> list[Part]:
    """All missing values are alike in these parts."""
    if pa.types.is_struct(sides[0].type):
        fields = [
            tables.with_distinct_names([*zip(side.type.names, side.flatten())])
            for side in sides
        ]
        if fields[0].keys() != fields[-1].keys():
            raise TypeError(f"{name} must have the same fields on both sides")
        return [
            part
            for at in fields[0]
            for part in _parts([arrays.plain(side[at]) for side in fields], name)
        ]
    if arrays.is_list(sides[0]):
        values, splits = zip(*map(arrays.list_parts, sides))
        return [[*map(_ragged, part, splits)] for part in _parts([*values], name)]
    return [[*map(_scalars, sides)]]


def _ragged(values: Any, splits: Any) -> tf.RaggedTensor:
    return tf.RaggedTensor.from_row_splits(as_strings(values), splits, validate=False)


def _scalars(array: pa.Array) -> Any:
    if arrays.is_text(array.type):
        return arrays.text(array.fill_null("") if array.null_count else array)
    if pa.types.is_boolean(array.type):
        return arrays.numbers(array.fill_null(False))
    size = array.type.bit_width // 8
    words = np.frombuffer(array.buffers()[1] or b"", np.uint8)
    words = words[array.offset * size :][: len(array) * size].view(f"i{min(size, 8)}")
    words = words.reshape(len(array), max(size // 8, 1))
    if array.null_count:
        words = words * arrays.numbers(array.is_valid())[:, None]
    return words if size > 8 else words[:, 0]


def _codes_of_objects(sides: list[Any]) -> Part:
    """Numbers them by Python's own equality. Every missing value gets -1."""
    import pandas as pd  # Columns of objects come from it, so it is loaded already.

    objects = [
        side
        if arrays.holds_objects(side)
        else np.fromiter(side.to_pylist(), object, len(side))
        for side in sides
    ]
    # If all were strings, pandas would cut them at a NUL.
    joined = np.concatenate([*objects, [None]])
    try:
        codes, _ = pd.factorize(joined)
    except TypeError:
        codes, _ = pd.factorize(np.fromiter(map(_hashable, joined), object))
    return np.split(codes, np.cumsum([*map(len, objects)]))[:-1]


def _hashable(value: Any) -> Any:
    """Returns a value that equals another's just where the two originals are equal."""
    value = value.tolist() if isinstance(value, np.ndarray) else value
    if isinstance(value, (list, tuple)):
        return isinstance(value, list), *map(_hashable, value)
    if isinstance(value, dict):
        return dict, frozenset(map(_hashable, value.items()))
    if isinstance(value, (set, bytearray)):
        return frozenset(value) if isinstance(value, set) else bytes(value)
    return value
