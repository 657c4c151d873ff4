"""Turns keys into int64 codes that compare as they do.

Floats are compared as integers, because TensorFlow's threads flush subnormals to
zero.
"""

from __future__ import annotations

import numpy as np
import tensorflow as tf

from tf_unique._backends.stock_ops import numbering
from tf_unique._calls.arguments import INEXACT_DTYPES

# The integers that hold the bits of a float's part, and those of its infinity.
FLOAT_FORMATS = {
    tf.float16: (tf.int16, 0x7C00),
    tf.bfloat16: (tf.int16, 0x7F80),
    tf.float32: (tf.int32, 0x7F800000),
    tf.float64: (tf.int64, 0x7FF0000000000000),
}


def encode(keys: tf.Tensor, equal_nan: bool) -> tf.Tensor:
    """Returns a vector, or a matrix with a row for each key.

    `keys` is such a vector or matrix too. NaNs come last. The codes of strings keep
    their equality, but not their order.
    """
    if keys.dtype == tf.string:
        return tf.cast(numbering.number_each(keys, sorted=False), tf.int64)
    if keys.dtype == tf.uint64:
        return tf.bitwise.bitwise_xor(
            tf.bitcast(keys, tf.int64), np.int64(tf.int64.min)
        )
    if keys.dtype not in INEXACT_DTYPES:
        return widen(keys)

    codes, nan_code = _encode_floats(keys)
    if equal_nan:
        return codes
    # Positions separate the keys with NaNs, and order their ties.
    positions = tf.cast(tf.range(tf.shape(keys)[0]), tf.int64)
    is_nan = tf.equal(codes, nan_code)
    if codes.shape.rank == 1:
        return tf.where(is_nan, nan_code + positions, codes)
    last = tf.where(tf.reduce_any(is_nan, 1), positions, np.int64(0))
    return tf.concat([codes, last[:, None]], 1)


def widen(integers: tf.Tensor) -> tf.Tensor:
    """Returns int64. A cast alone would keep the byte of a bool that is not 0 or 1."""
    if integers.dtype == tf.bool:
        # XLA may read the byte as signed, and TFLite has no tf.abs for int64.
        byte = tf.cast(integers, tf.int64)
        return tf.minimum(tf.maximum(byte, -byte), np.int64(1))
    return tf.cast(integers, tf.int64)


def _encode_floats(keys: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the codes, and the one that all NaNs have."""
    bits_dtype, infinity = FLOAT_FORMATS[keys.dtype.real_dtype]
    bits = tf.cast(tf.bitcast(keys, bits_dtype), tf.int64)
    # Arithmetic, as TFLite has no builtin for the bitwise ops.
    is_negative = bits < np.int64(0)
    magnitude = tf.where(is_negative, bits - np.int64(bits_dtype.min), bits)
    nan_code = np.int64(infinity + 1)
    is_nan = magnitude >= nan_code
    if keys.dtype.is_complex:
        is_nan = tf.reduce_any(is_nan, -1, keepdims=True)
    codes = tf.where(is_nan, nan_code, tf.where(is_negative, -magnitude, magnitude))
    if codes.shape.rank == 3:
        codes = tf.reshape(codes, [tf.shape(keys)[0], 2 * tf.shape(keys)[1]])
    return codes, nan_code
