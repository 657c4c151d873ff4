"""Streams of batches, and the ways to give their keys ids."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

import tf_unique
from harness import measure
from harness.workloads import Array, Case

Step = Callable[[tf.Tensor], tf.Tensor]


def cases(keys: int) -> list[tuple[Case, int]]:
    """Returns each with its batch size: 16,384 or 65,536, if `keys` is 1e6."""
    batch = max(1 << keys.bit_length() >> 6, 16)
    long = [Case("zipf", 4 * keys), Case("few", 4 * keys), Case("words", keys)]
    return [*((case, batch) for case in long), (Case("distinct", 2 * keys), 4 * batch)]


def batches_of(x: Array, size: int) -> list[Array]:
    return [x[start : start + size] for start in range(0, len(x), size)]


def traced(step: Step, dtype: tf.DType) -> Step:
    spec = tf.TensorSpec([None], dtype)
    return tf.function(step, autograph=False).get_concrete_function(spec)


def our_way(dtype: tf.DType) -> tuple[Step, Callable[[], None]]:
    """Returns the step for a batch, and what forgets all batches."""
    vocabulary = tf_unique.Vocabulary(dtype)
    return lambda x: vocabulary.add(x).idx, vocabulary.clear


def our_way_traced(dtype: tf.DType) -> tuple[Step, Callable[[], None]]:
    step, forget = our_way(dtype)
    return traced(step, dtype), forget


def stock_way(
    dtype: tf.DType, are_distinct: bool = False
) -> tuple[Step, Callable[[], None]]:
    reserved = (b"\0", b"\1") if dtype == tf.string else (-1, -2)
    table = tf.lookup.experimental.DenseHashTable(dtype, tf.int64, -1, *reserved)
    handle = {"table_handle": table.resource_handle}
    empty = tf.raw_ops.LookupTableExportV2(**handle, Tkeys=dtype, Tvalues=tf.int64)

    def step(x: tf.Tensor) -> tf.Tensor:
        y, idx = (x, None) if are_distinct else tf.unique(x)
        ids = tf.ensure_shape(table.lookup(y), [None])
        is_new = ids < 0
        fresh = table.size() + tf.cumsum(tf.cast(is_new, tf.int64), exclusive=True)
        table.insert(y[is_new], fresh[is_new])
        ids = tf.where(is_new, fresh, ids)
        return ids if are_distinct else tf.gather(ids, idx)

    @tf.function(input_signature=[tf.TensorSpec(None, t.dtype) for t in empty])
    def restore(keys: tf.Tensor, values: tf.Tensor) -> None:
        tf.raw_ops.LookupTableImportV2(**handle, keys=keys, values=values)

    def forget() -> None:
        # It would otherwise write into the tensors that it is given.
        keys, values = (tf.raw_ops.DeepCopy(x=tensor) for tensor in empty)
        # In a function of unknown shapes, as a remote call fails the op's own check.
        restore(keys, values)

    return traced(step, dtype), forget


def whole_stream(way: Any, batches: list[tf.Tensor]) -> measure.Call:
    step, forget = way(batches[0].dtype)

    def run() -> list[tf.Tensor]:
        forget()
        return [step(batch) for batch in batches]

    return run
