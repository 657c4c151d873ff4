"""Fits Python values to the dtype of the keys. They may round, but never wrap."""

from __future__ import annotations

import functools
import operator
import reprlib
from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._calls import arrays, conversion

_NARROW_DTYPES = (tf.float16, tf.bfloat16, tf.float32, tf.complex64)


def fill_value(value: Any, dtype: tf.DType) -> tf.Tensor:
    """Returns `value` as a scalar tensor, or raises if it does not fit `dtype`."""
    message = f"fill_value must be a scalar that fits x's dtype, {dtype.name}"
    if tf.is_tensor(value):
        if value.dtype != dtype:
            raise TypeError(f"{message}, but is a {value.dtype.name} tensor")
        if not value.shape.is_compatible_with([]):
            raise ValueError(f"{message}, but has shape {value.shape}")
        return tf.convert_to_tensor(value)
    try:
        return _constant(_fit_scalar(value, dtype), dtype)
    except TypeError:
        raise TypeError(f"{message}, but is {value!r}") from None
    except (ValueError, OverflowError):
        raise ValueError(f"{message}, but is {value!r}") from None


def is_literal(value: Any) -> bool:
    """Returns whether `value` is a Python number or list, with no dtype of its own."""
    if isinstance(value, (list, tuple)):
        leaves = tf.nest.flatten(value)
        one_of_each_type = dict(zip(map(type, leaves), leaves))
        return not any(map(tf.is_tensor, one_of_each_type.values()))
    return type(value) in (bool, int, float, complex, range)


def literal(value: Any, dtype: tf.DType, name: str, other: str) -> tf.Tensor:
    """Returns the argument `name` in the dtype of the argument `other`."""
    objects = conversion.objects_in(value, name)
    try:
        tensor = tf.constant(_fit(objects, dtype), dtype)
    except (TypeError, ValueError, OverflowError) as error:
        arrays.refuse_missing_values_and_dates(conversion.scalars_in(value, name), name)
        raise (TypeError if isinstance(error, TypeError) else ValueError)(
            f"{name} must fit the dtype of {other}, {dtype.name}, but is "
            f"{reprlib.repr(value)}"
        ) from None
    conversion.refuse_merges(objects.ravel(), dtype, name)
    return tensor


def vocabulary_keys(value: Any, dtype: tf.DType, name: str, other: str) -> tf.Tensor:
    """As `literal`. A rounded integer could merge with a key of another call."""
    tensor = literal(value, dtype, name, other)
    if dtype.is_floating or dtype.is_complex:
        scalars = conversion.scalars_in(value, name)
        for given, held in zip(scalars, conversion.round_to(scalars, dtype).tolist()):
            if isinstance(given, (int, np.integer)) and int(given) != held:
                raise ValueError(
                    f"{given} in {name} would become {held}, as the dtype of {other} "
                    f"is {dtype.name}. Use a dtype that holds it, such as tf.int64."
                )
    return tensor


def _constant(scalar: Any, dtype: tf.DType) -> tf.Tensor:
    if tf.executing_eagerly() and dtype != tf.string:
        return _eager_constant(scalar.tobytes(), dtype)
    # A graph's constants rewrite the bits of a NaN that is narrower than float64.
    if dtype in _NARROW_DTYPES and np.isnan(scalar):
        return tf.bitcast(scalar.view(f"i{dtype.size}"), dtype)
    return tf.constant(scalar, dtype)


@functools.lru_cache(maxsize=64)
def _eager_constant(bits: bytes, dtype: tf.DType) -> tf.Tensor:
    """An eager copy to a GPU waits for it, but is kept with the tensor."""
    with tf.device("CPU:0"):
        return tf.constant(np.frombuffer(bits, dtype.as_numpy_dtype).reshape(()))


def _fit_scalar(value: Any, dtype: tf.DType) -> Any:
    if np.ndim(value) != 0:
        raise ValueError
    if isinstance(value, (np.ndarray, np.generic)):
        if value.dtype == dtype.as_numpy_dtype and dtype != tf.string:
            return np.asarray(value)  # With its bits.
        value = value.item()
    return _fit(np.array(value, object), dtype)


def _fit(objects: Any, dtype: tf.DType) -> Any:
    """Converts an array of Python objects."""
    values = objects.ravel().tolist()
    if any(issubclass(kind, np.generic) for kind in {*map(type, values)}):
        values = [v.item() if isinstance(v, np.generic) else v for v in values]
    kinds = {*map(type, values)}
    if any(issubclass(kind, (str, bytes)) != (dtype == tf.string) for kind in kinds):
        raise TypeError
    if dtype == tf.string:  # `Lookup.get_vocabulary` escapes what is not UTF-8.
        texts = [
            v.encode("utf-8", "surrogateescape") if isinstance(v, str) else v
            for v in values
        ]
        return np.array(texts, object).reshape(objects.shape)
    if dtype.is_floating or dtype.is_complex:
        numbers = np.array([*map(complex if dtype.is_complex else float, values)])
        with np.errstate(over="ignore"):
            fitted = numbers.astype(dtype.as_numpy_dtype)
        if np.any(np.isfinite(numbers) & ~np.isfinite(fitted)):
            raise OverflowError
        return fitted.reshape(objects.shape)
    low, high = (0, 1) if dtype == tf.bool else (int(dtype.min), int(dtype.max))
    values = [*map(operator.index, values)]
    if values and not low <= min(values) <= max(values) <= high:
        raise OverflowError
    return np.array(values, dtype.as_numpy_dtype).reshape(objects.shape)
