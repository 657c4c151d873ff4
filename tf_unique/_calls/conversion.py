"""Converts input to tensors, and refuses what TensorFlow would silently change."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._calls import arrays, tables
from tf_unique._calls.text import as_strings

_PYTHON_SCALARS = frozenset([bool, int, float, complex, str, bytes])
_EXACT_SCALARS = frozenset(
    [bool, int, str, bytes, *(np.dtype(code).type for code in "?bBhHiIlLqQefdFD")]
)


def from_column(value: Any, name: str, ragged_rank: int | None = None) -> Any:
    """Returns a table's column as an array or a tensor, which may be ragged.

    `ragged_rank` is as for `dense_if_even`.
    """
    if not tables.is_column(value):
        return value
    column = as_strings(tables.read(value, name))
    return column if ragged_rank is None else dense_if_even(column, ragged_rank)


def dense_if_even(rows: Any, ragged_rank: int = 0) -> Any:
    """For where a column's lists must be dense, beyond the first `ragged_rank` levels.

    A negative `ragged_rank` counts from the last dimension. Uneven lists stay ragged.
    """
    if not isinstance(rows, tf.RaggedTensor):
        return rows
    ragged_rank += rows.shape.rank - 1 if ragged_rank < 0 else 0
    values = dense_if_even(rows.values, max(ragged_rank - 1, 0))
    splits = tf.get_static_value(rows.row_splits)
    if ragged_rank > 0 or splits is None or isinstance(values, tf.RaggedTensor):
        return rows.with_values(values)
    lengths = np.diff(splits)
    if np.any(lengths != lengths[:1]):
        return rows.with_values(values)
    return tf.reshape(values, [len(lengths), lengths[:1].sum(), *values.shape[1:]])


def to_tensor(value: Any, name: str, are_keys: bool = True) -> tf.Tensor:
    """As `tf.convert_to_tensor`. Only values that are not keys may round together."""
    if isinstance(value, (tf.RaggedTensor, tf.SparseTensor)):
        raise TypeError(
            f"{name} must be dense here, but is a {type(value).__name__}. Pass its "
            "values. Ragged keys need axis=None or axis=0, or unique_per_row."
        )
    if tf.is_tensor(value):
        return tf.convert_to_tensor(value)
    if isinstance(value, Mapping) or tables.is_table(value):
        raise ValueError(
            f"{name} must be one array, but is a {type(value).__name__} of columns. "
            "Pass one column, or stack them in one dtype."
        )
    if tables.is_column(value):
        return to_tensor(from_column(value, name, ragged_rank=0), name, are_keys)
    if hasattr(value, "__array__"):
        value = arrays.checked(value, name)
    needs_no_check = isinstance(value, np.ndarray) or _has_one_dtype(value)
    scalars = None if needs_no_check else scalars_in(value, name)
    try:
        tensor = tf.convert_to_tensor(value)
    except (TypeError, ValueError, tf.errors.InvalidArgumentError) as error:
        if value is not None:
            arrays.refuse_missing_values_and_dates(scalars_in(value, name), name)
        message = f"{name} must convert to a tensor"
        if _is_uneven(value):
            message += ". Give rows of different lengths to tf.ragged.constant"
        elif isinstance(value, (list, tuple)) and name == "x":
            message += ", or be a dict if its columns differ in dtype or shape"
        if isinstance(error, tf.errors.OpError):
            raise type(error)(None, None, f"{message}: {error.message}") from None
        raise type(error)(f"{message}: {error}") from None
    if scalars is None or tensor.dtype == tf.string:
        return tensor
    if are_keys:
        refuse_merges(scalars, tensor.dtype, name)
    holds_tensors = len(scalars) != tensor.shape.num_elements()
    if holds_tensors and (are_keys or not tensor.dtype.is_floating):
        _refuse_casts(value, tensor.dtype, name)
    return tensor


def _is_uneven(value: Any) -> bool:
    rows = value if isinstance(value, (list, tuple)) else ()
    lists = [row for row in rows if isinstance(row, (list, tuple))]
    return len({*map(len, lists)}) > 1 or any(map(_is_uneven, lists))


def _has_one_dtype(value: Any) -> bool:
    """Returns whether a list is one that TensorFlow converts exactly, or refuses."""
    if not isinstance(value, (list, tuple)):
        return False
    types = {*map(type, value)}
    if types == {np.ndarray}:
        types = {dtype.type for dtype in {row.dtype for row in value}}
    return len(types) == 1 and types <= _EXACT_SCALARS


def _refuse_casts(value: Any, dtype: tf.DType, name: str) -> None:
    """A list's tensors give it their dtype. Only a Python float has none to keep."""
    for leaf in tf.nest.flatten(value):
        if tf.is_tensor(leaf) or type(leaf) in (float, complex):
            continue
        given = np.ravel(leaf)
        with np.errstate(all="ignore"):
            held = given.astype(dtype.as_numpy_dtype)
        for before, after in zip(given.tolist(), held.tolist()):
            if before != after and (before == before or after == after):
                raise ValueError(
                    f"{before} in {name} would become {after}, as the tensors beside "
                    f"it are {dtype.name}. Cast them to a dtype that holds it."
                )


def scalars_in(value: Any, name: str) -> Any:
    """Returns a vector of the Python objects in nested lists, without the tensors."""
    leaves = tf.nest.flatten(value)
    if {*map(type, leaves)} <= _PYTHON_SCALARS:
        return np.array(leaves, object)
    parts = [_objects(leaf, name).ravel() for leaf in leaves if not tf.is_tensor(leaf)]
    return np.concatenate([np.empty(0, object), *parts])


def objects_in(value: Any, name: str) -> Any:
    """Returns nested lists without tensors as an array of Python objects."""
    if not {*map(type, tf.nest.flatten(value))} <= _PYTHON_SCALARS:
        value = tf.nest.map_structure(lambda leaf: _objects(leaf, name).tolist(), value)
    return np.array(value, object)


def _objects(leaf: Any, name: str) -> Any:
    return np.array(
        arrays.checked(from_column(leaf, name, ragged_rank=0), name), object
    )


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
