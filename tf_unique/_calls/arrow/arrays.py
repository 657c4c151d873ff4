"""Reads any column as one Arrow array of few types, or else as Python objects."""

from __future__ import annotations

import contextlib
import itertools
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tensorflow as tf

from tf_unique._calls.text import Text, as_strings

_BYTES_OF_2_TO_THE_31_BOOLS = 2**28
_TEXT = (pa.string(), pa.binary(), pa.large_string(), pa.large_binary())
LISTS = (
    *(pa.ListType, pa.LargeListType, pa.FixedSizeListType),
    *(pa.ListViewType, pa.LargeListViewType),
)
_ARROW_ERRORS = (pa.ArrowException, TypeError, OverflowError, UnicodeError)
# Arrow converts a column of these exactly, or refuses it.
_PLAIN_OBJECTS = (str, bytes, int, float, np.number, np.bool_, type(None), np.ndarray)


def is_text(kind: pa.DataType) -> bool:
    return kind in _TEXT


def is_list(array: Any) -> bool:
    return isinstance(getattr(array, "type", None), LISTS)


def holds_objects(column: Any) -> bool:
    return str(getattr(column, "dtype", "")).lower() == "object"


def read(column: Any, name: str, lists: tuple[type, ...] = (list,)) -> Any:
    """Returns an Arrow array, or a NumPy array of objects that no Arrow type holds.

    Objects of the types `lists` count as Arrow's lists.
    """
    if isinstance(column, pa.Array):
        return plain(column)
    if isinstance(column, pa.ChunkedArray):
        # Arrow cannot join an empty slice that has come through a stream.
        chunks = [chunk for chunk in column.chunks if len(chunk)]
        return joined([*map(plain, chunks or [pa.nulls(0, column.type)])])
    dtype = column.dtype
    if hasattr(dtype, "categories") and hasattr(dtype, "ordered"):  # Of pandas.
        codes = np.asarray(getattr(column, "array", column).codes)
        categories = read(dtype.categories, name, lists)
        if holds_objects(categories):
            return np.append(categories, np.array([None]))[codes]
        return _categorical(pa.array(codes, mask=codes < 0), categories)
    # Arrow would cut NumPy's strings at the first NUL.
    if holds_objects(column) or (isinstance(dtype, np.dtype) and dtype.kind in "SUT"):
        return _from_objects(np.asarray(column, object), lists)
    try:
        if hasattr(column, "to_arrow"):
            return read(column.to_arrow(), name)
        is_numpy = isinstance(dtype, np.dtype)
        return read(pa.array(np.asarray(column) if is_numpy else column), name)
    except _ARROW_ERRORS:
        if not hasattr(column, "astype"):
            message = f"{name} has the type {dtype}, which Arrow cannot read. Cast it."
            raise ValueError(message) from None
        return np.asarray(column.astype(object))  # Such as a sparse or complex one.


def _from_objects(objects: Any, lists: tuple[type, ...]) -> Any:
    """Only text and lists become Arrow's, and only where that merges no two of them."""
    types = _types_in(objects, lists)

    def has(wanted: Any) -> bool:
        return any(issubclass(each, wanted) for each in types)

    are_plain = all(
        issubclass(each, _PLAIN_OBJECTS + lists) or each.__name__ == "NAType"
        for each in types
    )
    if (
        are_plain
        and has((str, bytes, np.ndarray, *lists))
        and not has(str) & has(bytes)
    ):
        for nan_is_missing in (False, True):  # Among floats it is a float.
            with contextlib.suppress(*_ARROW_ERRORS):
                return read(pa.array(objects, from_pandas=nan_is_missing), "")
    return objects


def _types_in(objects: Any, lists: tuple[type, ...]) -> set[type]:
    """Returns the types of the objects, and of all that is nested in them."""
    types = {*map(type, objects)}
    if not any(issubclass(each, (np.ndarray, *lists)) for each in types):
        return types
    arrays = [each for each in objects if isinstance(each, np.ndarray)]
    if any(array.dtype.kind not in "biufO" or array.ndim != 1 for array in arrays):
        return {object}
    nested: list[Any] = [each for each in objects if isinstance(each, lists)]
    nested += [array for array in arrays if array.dtype == object]
    return types | _types_in([*itertools.chain.from_iterable(nested)], lists)


def joined(chunks: list[pa.Array]) -> pa.Array:
    if len(chunks) == 1:
        return chunks[0]
    if not pa.types.is_dictionary(chunks[0].type):
        if (
            sum(chunk.get_total_buffer_size() for chunk in chunks)
            >= _BYTES_OF_2_TO_THE_31_BOOLS
        ):
            chunks = [chunk.cast(_large(chunk.type)) for chunk in chunks]
        return pa.concat_arrays(chunks)
    # Each chunk has its own categories, and Arrow keeps the narrow type of its codes.
    starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in chunks)])
    codes = [pc.add(c.indices.cast(pa.int64()), at) for c, at in zip(chunks, starts)]
    kinds = {chunk.dictionary.type for chunk in chunks}
    kind = kinds.pop() if len(kinds) == 1 else pa.large_binary()
    categories = joined([chunk.dictionary.cast(kind) for chunk in chunks])
    return _categorical(pa.concat_arrays(codes), categories)


def _large(kind: pa.DataType) -> pa.DataType:
    """Joined chunks may outgrow offsets of 32 bits."""
    if isinstance(kind, (pa.ListType, pa.LargeListType)) and not pa.types.is_map(kind):
        return pa.large_list(_large(kind.value_type))
    return pa.large_binary() if kind in _TEXT[:2] else kind


def plain(array: pa.Array) -> pa.Array:
    """Undoes encodings. Only text keeps its categories, which are then distinct."""
    kind = array.type
    if isinstance(kind, pa.BaseExtensionType) and not is_pandas_type(kind):
        return plain(array.storage)
    if pa.types.is_run_end_encoded(kind):
        return plain(pc.run_end_decode(array))
    if pa.types.is_dictionary(kind):
        return _categorical(array.indices, plain(array.dictionary))
    if pa.types.is_map(kind):  # Arrow's `view` gives values of type null no length.
        pairs = array.values
        return pa.Array.from_buffers(
            pa.list_(pairs.type),
            len(array),
            array.buffers()[:2],
            -1,
            array.offset,
            [pairs],
        )
    is_view = kind in (pa.string_view(), pa.binary_view())
    is_bytes = type(kind) is pa.FixedSizeBinaryType
    return array.cast(pa.large_binary()) if is_view or is_bytes else array


def is_pandas_type(kind: pa.DataType) -> bool:
    """Periods and intervals, whose storage is not their value."""
    return getattr(kind, "extension_name", "").startswith("pandas.")


def _categorical(codes: pa.Array, categories: pa.Array) -> pa.Array:
    if not is_text(categories.type):
        return categories.take(codes)
    distinct = categories.dictionary_encode()  # It leaves missing values out.
    if len(distinct.dictionary) != len(categories):
        codes = distinct.indices.take(codes)
    return pa.DictionaryArray.from_arrays(codes, distinct.dictionary, safe=False)


def list_parts(lists: pa.Array) -> tuple[pa.Array, Any]:
    """Returns the values and their splits. A missing list is empty."""
    lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
    return plain(lists.flatten()), np.append(0, np.cumsum(lengths, dtype=np.int64))


def in_lists(lists: pa.Array, values: Any, splits: Any) -> Any:
    """Undoes `list_parts`. The schema decides whether the result is dense or ragged."""
    values = as_strings(values)
    is_dense = isinstance(lists.type, pa.FixedSizeListType) and not lists.null_count
    if not is_dense or isinstance(values, tf.RaggedTensor):
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)
    return tf.reshape(values, [len(lists), lists.type.list_size, *values.shape[1:]])


def numbers(array: pa.Array) -> Any:
    """A missing float is NaN."""
    return array.to_numpy(zero_copy_only=False)


def text(array: pa.Array) -> Any:
    """Takes text or categories, with no missing value. A graph needs strings."""
    if not tf.executing_eagerly():
        return np.asarray(array, object)
    if pa.types.is_dictionary(array.type):
        categories = text(array.dictionary)
        return Text(
            categories.bytes, categories.splits, tf.constant(array.indices.to_numpy())
        )
    dtype = np.dtype(np.int32 if array.type in _TEXT[:2] else np.int64)
    if len(array) == 0:
        return Text(tf.zeros([0], tf.uint8), tf.zeros([1], dtype))
    _, offsets, data = array.buffers()
    splits = np.frombuffer(
        offsets, dtype, len(array) + 1, array.offset * dtype.itemsize
    )
    start, end = int(splits[0]), int(splits[-1])
    used = np.frombuffer(data or b"", np.uint8)[start:end]
    with tf.device("CPU:0"):
        return Text(_borrowed(used), tf.constant(splits - start if start else splits))


def _borrowed(data: Any) -> tf.Tensor:
    """A copy would take longer than the dedup."""
    if not data.size:
        return tf.zeros([0], tf.uint8)
    return tf.experimental.dlpack.from_dlpack(pa.array(data).__dlpack__())
