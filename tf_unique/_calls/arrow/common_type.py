"""Gives the two sides of a lookup one type, which holds all their values exactly."""

from __future__ import annotations

import contextlib
from typing import Any

import numpy as np
import pyarrow as pa
import tensorflow as tf

from tf_unique._calls import constants
from tf_unique._calls.arrow import arrays

_WIDE_NUMBERS = [pa.int64(), pa.float64(), pa.uint64(), pa.decimal256(76, 38)]


def of_arrays(x: pa.Array, keys: pa.Array, name: str) -> list[pa.Array]:
    """Lists and structs stay as they are, as their insides get their own turn."""
    family = _family(x.type)
    if family == _family(keys.type) and family in ("list", "struct"):
        return [x, keys]
    if pa.types.is_dictionary(x.type) and pa.types.is_dictionary(keys.type):
        both = arrays.joined([x, keys])  # So that they share their categories.
        return [both[: len(x)], both[len(x) :]]
    if x.type == keys.type:
        return [x, keys]
    if family == _family(keys.type) == "text":
        return [_decoded(side).cast(pa.large_binary()) for side in (x, keys)]
    sides = [*map(_with_nulls_for_nans, (x, keys))]
    for side, other in (sides, sides[::-1]):
        if side.null_count == len(side):  # Any type holds nothing but missing values.
            nulls = pa.nulls(len(side), _decoded(other).type)
            return [nulls if each is side else _decoded(other) for each in sides]
    if family == _family(keys.type):
        wider = _WIDE_NUMBERS if family == "number" else []
        for kind in (*(side.type for side in sides), *wider):
            with contextlib.suppress(pa.ArrowException):
                return [_cast_exactly(side, kind) for side in sides]
    raise TypeError(
        f"{name} is {x.type} on one side and {keys.type} on the other, and no type "
        "holds both exactly. Convert one of them."
    )


def of_literal(values: Any, other: Any, name: str) -> Any:
    """Returns a Python list with the type of the column `other`, which it must fit."""
    objects = np.fromiter(values, object, len(values))
    if arrays.holds_objects(other):
        return objects
    kind = _decoded(other[:0]).type
    if _family(kind) == "number" and not pa.types.is_decimal(kind):
        dtype = tf.as_dtype(arrays.numbers(other[:0]).dtype)
        is_there = np.array([each is not None for each in values], bool)
        numbers = np.zeros(len(objects), dtype.as_numpy_dtype)
        fitted = constants.literal([*objects[is_there]], dtype, name, "the column")
        numbers[is_there] = tf.get_static_value(fitted)
        return pa.array(numbers, mask=~is_there)
    kind = pa.large_binary() if arrays.is_text(kind) else kind
    with contextlib.suppress(pa.ArrowException, TypeError, OverflowError):
        array = pa.array(objects, kind, from_pandas=True)
        given = objects[arrays.numbers(array.is_valid())].tolist()
        if arrays.is_text(kind) or array.drop_null().to_pylist() == given:
            return array
    raise TypeError(f"{name} must fit the type of the column, {other.type}")


def _family(kind: pa.DataType) -> Any:
    """Arrow casts between more types than can be compared, such as text and numbers."""
    types = pa.types
    if types.is_timestamp(kind) or types.is_date(kind):
        return "moment" if getattr(kind, "tz", None) else "date"
    tests = {
        "text": (arrays.is_text, types.is_dictionary),
        "number": (
            types.is_boolean,
            types.is_integer,
            types.is_floating,
            types.is_decimal,
        ),
        "time": (types.is_time,),
        "duration": (types.is_duration,),
        "list": (lambda kind: isinstance(kind, arrays.LISTS),),
        "struct": (types.is_struct,),
    }
    return next((f for f in tests if any(test(kind) for test in tests[f])), kind)


def _decoded(array: pa.Array) -> pa.Array:
    return array.dictionary_decode() if pa.types.is_dictionary(array.type) else array


def _with_nulls_for_nans(array: pa.Array) -> pa.Array:
    if not pa.types.is_floating(array.type):
        return array
    return pa.array(arrays.numbers(array).astype(np.float64), from_pandas=True)


def _cast_exactly(array: pa.Array, kind: pa.DataType) -> pa.Array:
    cast = array.cast(kind)
    if array.type != kind and not cast.cast(array.type).equals(array):
        raise pa.ArrowInvalid
    return cast
