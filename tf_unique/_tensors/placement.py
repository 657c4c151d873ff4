"""Keeps long tensors on a GPU, where a stock op would copy them to the host.

TensorFlow takes int32 for the type of shapes. So its GPU kernels reshape, slice, join,
compare and even measure int32 in host memory. Casts and bitcasts do not. Gathers do
not either, but lack GPU kernels for most other integers. A portable model should
hold the plainest ops, so it goes without these detours.
"""

from __future__ import annotations

import tensorflow as tf

from tf_unique._process.tracing import portable_scopes

_GATHERED_AS = {
    **dict.fromkeys([tf.int8, tf.uint8, tf.int16, tf.uint16, tf.uint32], tf.int32),
    tf.uint64: tf.int64,
}


def movable(x: tf.Tensor) -> tf.Tensor:
    """Returns `x` for ops that only move or measure it. It copies nothing."""
    if x.dtype != tf.int32 or portable_scopes:
        return x
    return tf.bitcast(x, tf.uint32)


def restored(moved: tf.Tensor, dtype: tf.DType) -> tf.Tensor:
    """Undoes `movable`."""
    return moved if moved.dtype == dtype else tf.bitcast(moved, dtype)


def comparable(indices: tf.Tensor) -> tf.Tensor:
    """Returns `indices` for comparisons and arithmetic."""
    return tf.cast(indices, tf.int64)


def shape_of(x: tf.Tensor, dtype: tf.DType = tf.int32) -> tf.Tensor:
    return tf.shape(movable(x), dtype)


def reshape(x: tf.Tensor, shape: tf.Tensor | list[int]) -> tf.Tensor:
    return restored(tf.reshape(movable(x), shape), x.dtype)


def gather(rows: tf.Tensor, places: tf.Tensor) -> tf.Tensor:
    if rows.dtype not in _GATHERED_AS or portable_scopes:
        return tf.gather(rows, places)
    gathered = tf.gather(tf.cast(rows, _GATHERED_AS[rows.dtype]), places)
    return tf.cast(gathered, rows.dtype)
