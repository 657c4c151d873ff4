"""Checks the `data` and `reduction` of `unique_reduce`, which may be structures."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

import tensorflow as tf

from tf_unique._calls import arguments, conversion, tables
from tf_unique._tensors import checks

# Takes one tensor of the data, and the name of its reduction.
ReduceOne = Callable[[tf.Tensor, str], tf.Tensor]

_DTYPES: dict[str, tuple[str, Callable[[tf.DType], bool]]] = {
    "sum": ("numbers", lambda t: t.is_integer or t.is_floating or t.is_complex),
    "mean": ("floats or complex numbers", lambda t: t.is_floating or t.is_complex),
    "min": ("real numbers", lambda t: t.is_integer or t.is_floating),
    "max": ("real numbers", lambda t: t.is_integer or t.is_floating),
    "first": ("anything", lambda _: True),
    "last": ("anything", lambda _: True),
}


def checked(
    data: Any, reduction: Any, ragged_x: tf.RaggedTensor | None, name: str = "data"
) -> Callable[[ReduceOne], Any]:
    """Returns a function that reduces each tensor of `data`, into a like structure.

    Unlike `tf.nest`, this takes a list for a tensor.
    """
    data = tables.columns_of(data) or data
    if not isinstance(data, (tuple, Mapping)):
        tensor = flat_like(data, ragged_x, name)
        if tables.is_column(data):
            tensor = _widened_as_in_pandas(tensor, reduction)
        _check_reduction(reduction, tensor.dtype, name)
        return lambda reduce: reduce(tensor, reduction)

    places = _places_of(data)
    if isinstance(reduction, str):
        reduction = dict.fromkeys(places, reduction)
    elif not _is_like(reduction, data):
        raise ValueError(
            f"reduction must be one name, or have the structure of {name}, whose "
            f"entries are {places}, but is {reduction!r}"
        )
    reducers = [
        checked(data[at], reduction[at], ragged_x, f"{name}[{at!r}]") for at in places
    ]
    return lambda reduce: _packed_as(data, [each(reduce) for each in reducers])


def _widened_as_in_pandas(column: tf.Tensor, reduction: Any) -> tf.Tensor:
    if not (column.dtype.is_integer or column.dtype.is_bool):
        return column
    if reduction == "sum":
        return tf.cast(column, tf.uint64 if column.dtype.is_unsigned else tf.int64)
    return tf.cast(column, tf.float64) if reduction == "mean" else column


def _places_of(structure: Any) -> list[Any]:
    return list(structure if isinstance(structure, Mapping) else range(len(structure)))


def _is_like(reduction: Any, data: Any) -> bool:
    kinds = Mapping if isinstance(data, Mapping) else (tuple, list)
    return isinstance(reduction, kinds) and {*_places_of(reduction)} == {
        *_places_of(data)
    }


def _packed_as(data: Any, entries: list[Any]) -> Any:
    if isinstance(data, Mapping):
        return dict(zip(data, entries))
    return getattr(data, "_make", tuple)(entries)


def _check_reduction(reduction: Any, dtype: tf.DType, name: str) -> None:
    if not isinstance(reduction, str) or reduction not in _DTYPES:
        raise ValueError(
            f"reduction must be one of {', '.join(map(repr, _DTYPES))} for {name}, but "
            f"is {reduction!r}"
        )
    accepted, fits = _DTYPES[reduction]
    if not fits(dtype):
        raise TypeError(
            f"{name} must hold {accepted} for the reduction {reduction!r}, but is "
            f"{dtype.name}"
        )


def flat_like(
    data: Any, ragged_x: tf.RaggedTensor | None, name: str, are_keys: bool = False
) -> tf.Tensor:
    """Returns `data` without the rows that it shares with a ragged x."""
    data = conversion.from_column(data, name, getattr(ragged_x, "ragged_rank", 0))
    if ragged_x is None:
        if isinstance(data, (tf.RaggedTensor, tf.SparseTensor)):
            raise TypeError(
                f"{name} must be dense, as idx is, but is a {type(data).__name__}. It "
                "may be ragged only where the keys are a ragged tensor's elements."
            )
        return arguments.tensor(data, name, are_keys)
    message = f"{name} must have the leading dimensions of idx, which is ragged"
    if getattr(data, "ragged_rank", 0) != ragged_x.ragged_rank:
        raise arguments.shape_error(
            f"{message} in {ragged_x.ragged_rank} of them, but is ragged in "
            f"{getattr(data, 'ragged_rank', 0)}"
        )
    flat = arguments.tensor(data.flat_values, name)
    for ours, theirs in zip(data.nested_row_splits, ragged_x.nested_row_splits):
        if ours is not theirs:
            flat = checks.checked_same(
                flat, ours, theirs, f"{message}, with the row splits"
            )
    return flat
