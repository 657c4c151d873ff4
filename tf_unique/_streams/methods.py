"""The public methods of both vocabularies, on a table or on anything that acts as one.

Each converts its arguments to dense tensors, and gives its results their form back.
"""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique._calls import constants, reductions
from tf_unique._calls.results import Added, MostCommon


def add(table: Any, x: Any, counts: Any) -> Added:
    columns, ragged = table.spec.unpack(x)
    weights = None if counts is None else _integers(counts, ragged, "counts")
    return in_rows_of(ragged, table.add(columns, weights))


def index_of(table: Any, x: Any) -> Any:
    columns, ragged = table.spec.unpack(x)
    return in_rows_of(ragged, table.index_of(columns))


def keys_of(table: Any, ids: Any) -> Any:
    ragged = ids if isinstance(ids, tf.RaggedTensor) else None
    columns = table.keys_of(_integers(ids, ragged, "ids"))
    return in_rows_of(ragged, table.spec.pack(columns))


def counts_of(table: Any, ids: Any) -> Any:
    ragged = ids if isinstance(ids, tf.RaggedTensor) else None
    return in_rows_of(ragged, table.counts_of(_integers(ids, ragged, "ids")))


def most_common(table: Any, k: Any, min_count: Any) -> MostCommon:
    k = None if k is None else _count("k", k)
    columns, _, counts = table.most_common(k, _count("min_count", min_count))
    return MostCommon(table.spec.pack(columns), counts)


def in_rows_of(ragged: tf.RaggedTensor | None, results: Any) -> Any:
    if ragged is None:
        return results
    return tf.nest.map_structure(ragged.with_flat_values, results)


def _integers(value: Any, ragged: tf.RaggedTensor | None, name: str) -> tf.Tensor:
    if constants.is_literal(value):
        value = constants.literal(value, tf.int64, name, "ids and counts")
    value = reductions.flat_like(value, ragged, name)
    if not value.dtype.is_integer:
        raise TypeError(f"{name} must hold integers, but is {value.dtype.name}")
    return value if value.dtype == tf.int64 else tf.cast(value, tf.int64)


def _count(name: str, value: Any) -> tf.Tensor:
    message = f"{name} must be one integer that is not negative"
    number = tf.convert_to_tensor(value)
    if not number.dtype.is_integer or not number.shape.is_compatible_with([]):
        raise TypeError(f"{message}, but is {value!r}")
    number = tf.cast(number, tf.int64)
    if not tf.is_tensor(value) and value < 0:
        raise ValueError(f"{message}, but is {value}")
    with tf.control_dependencies([tf.debugging.assert_non_negative(number, message)]):
        return tf.identity(number)
