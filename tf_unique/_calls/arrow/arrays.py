"""Brings any column into one Arrow array of few types, and reads its buffers."""

from __future__ import annotations

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import tensorflow as tf

from tf_unique._calls.text import Text

_BYTES_OF_2_TO_THE_31_BOOLS = 2**28
_TEXT = (pa.string(), pa.binary(), pa.large_string(), pa.large_binary())
_LISTS = (
    *(pa.ListType, pa.LargeListType, pa.FixedSizeListType),
    *(pa.ListViewType, pa.LargeListViewType),
)


def is_text(kind: pa.DataType) -> bool:
    return kind in _TEXT


def is_list(kind: pa.DataType) -> bool:
    return isinstance(kind, _LISTS)


def holds_objects(column: Any) -> bool:
    return str(getattr(column, "dtype", "")).lower() == "object"


def from_column(column: Any) -> pa.Array | None:
    """Returns `None` for what NumPy holds already, and for what Arrow cannot hold."""
    if isinstance(column, pa.Array):
        return plain(column)
    if isinstance(column, pa.ChunkedArray):
        return _joined(column)
    dtype = getattr(column, "dtype", None)
    if isinstance(dtype, np.dtype) and dtype.kind in "biufc":
        return None
    try:
        if holds_objects(column):
            array = pa.array(np.asarray(column), from_pandas=True)
        elif hasattr(column, "to_arrow"):
            array = column.to_arrow()
        else:
            array = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError, UnicodeError):
        return None
    return from_column(array)


def _joined(column: pa.ChunkedArray) -> pa.Array:
    if column.num_chunks == 0:
        return plain(pa.nulls(0, column.type))
    chunks = [*map(plain, column.chunks)]
    if len(chunks) == 1:
        return chunks[0]
    if not pa.types.is_dictionary(chunks[0].type):
        if column.get_total_buffer_size() >= _BYTES_OF_2_TO_THE_31_BOOLS:
            chunks = [chunk.cast(_large(chunk.type)) for chunk in chunks]
        return pa.concat_arrays(chunks)
    # Each chunk has its own categories, and Arrow keeps the narrow type of its codes.
    starts = np.cumsum([0, *(len(chunk.dictionary) for chunk in chunks)])
    codes = [pc.add(c.indices.cast(pa.int64()), at) for c, at in zip(chunks, starts)]
    categories = _joined(pa.chunked_array([chunk.dictionary for chunk in chunks]))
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
    if len(array) == 0:
        return Text(tf.zeros([0], tf.uint8), tf.zeros([1], tf.int64))
    _, offsets, data = array.buffers()
    dtype = np.dtype(np.int32 if array.type in _TEXT[:2] else np.int64)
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
