"""A table as NumPy arrays of plain numbers, for Keras's files and for pickles.

Keys are stored as their bytes, as HDF5 has no bfloat16, and no NUL in a string.
"""

from __future__ import annotations

import io
from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._streams.key_spec import KeySpec
from tf_unique._streams.table import Table


def from_text(text: str) -> Any:
    return np.frombuffer(text.encode(), np.uint8)


def to_text(array: Any) -> str:
    return np.asarray(array).tobytes().decode()


def to_weight(store: dict[str, Any]) -> Any:
    """Returns a scalar that holds the bytes of a `.npz` file."""
    file = io.BytesIO()
    np.savez(file, **store)
    return np.array(np.void(file.getvalue()))


def from_weight(weight: Any, owner: str) -> Any:
    data = np.asarray(weight)
    if data.dtype.kind != "V":
        raise ValueError(
            f"The weight of {owner} must be its keys, as get_weights() gives them, but "
            f"is {data.dtype}"
        )
    return np.load(io.BytesIO(data.tobytes()), allow_pickle=False)


def save(table: Table, store: Any) -> None:
    columns, counts = table.read()
    store["key_spec"] = from_text(table.description().numpy().decode())
    store["counts"] = counts.numpy()
    for suffix, column in zip(_suffixes(table.spec), columns):
        values = column.numpy().ravel()
        if column.dtype == tf.string:
            store[f"key_lengths{suffix}"] = np.fromiter(map(len, values), np.int64)
            values = np.frombuffer(b"".join(values), np.uint8)
        store[f"key_bytes{suffix}"] = values.view(np.uint8)


def load(table: Table, store: Any) -> None:
    description = to_text(store["key_spec"])
    table.check_description(description)
    columns = read_columns(table.spec, store)
    table.restore(columns, np.asarray(store["counts"]), description)


def read_columns(key_spec: KeySpec, store: Any) -> list[tf.Tensor]:
    columns = []
    for suffix, spec in zip(_suffixes(key_spec), key_spec.columns):
        data = np.asarray(store[f"key_bytes{suffix}"])
        if spec.dtype == tf.string:
            values = _split(data, np.asarray(store[f"key_lengths{suffix}"]))
        else:
            values = tf.constant(data.view(spec.dtype.as_numpy_dtype))
        columns.append(tf.reshape(values, [len(store["counts"]), *spec.shape]))
    return columns


def _suffixes(key_spec: KeySpec) -> list[str]:
    return ["", *(f"_{i}" for i in range(1, len(key_spec.columns)))]


def _split(data: Any, lengths: Any) -> tf.Tensor:
    if np.any(lengths < 0) or lengths.sum() != data.size:
        raise ValueError("The stored keys are damaged: their lengths do not add up")
    return tf.strings.substr(data.tobytes(), np.cumsum(lengths) - lengths, lengths)
