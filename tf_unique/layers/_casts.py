"""Converts a `Lookup`'s input, and refuses keys that a cast of Keras's has merged."""

from __future__ import annotations

from typing import Any

import keras
import tensorflow as tf

from tf_unique._calls import arguments, constants, conversion
from tf_unique.layers import _keras_internals

_ADVICE = (
    "Give the model a keras.Input with the dtype of the keys, or set key_dtype to it."
)
_WIDENED = (
    "got floats that passed through a narrower dtype, which merges keys. Give the "
    "model a keras.Input with their dtype. Pass float64 in a tf.data.Dataset, as Keras "
    "casts NumPy arrays to float32."
)
_MAY_HAVE_BEEN_CAST = (
    f"got keys of 2^24 or more as float32, where a cast merges integers. {_ADVICE}"
)
_GUESSED_SIGNATURE = (
    "does not hold floats, but Keras gave this signature float inputs. Save the model "
    "with a signature that has the dtype of the keys."
)


def as_tensor(x: Any, dtype: tf.DType | None) -> Any:
    x = conversion.from_column(x, "x")
    if isinstance(x, (tf.RaggedTensor, tf.SparseTensor)):
        return x
    if not constants.is_literal(x):
        return arguments.tensor(x, "x")
    if dtype is None:
        tensor = arguments.tensor(x, "x")
        if not tensor.dtype.is_floating:  # Only floats may have rounded an integer.
            return tensor
        dtype = tensor.dtype
    return constants.vocabulary_keys(x, dtype, "x", "the layer's keys")


def lookup_dtype(given: tf.DType, held: tf.DType | None) -> tf.DType:
    """Returns the dtype in which keys of the `given` one are looked up."""
    fits_int64 = given.is_integer and given != tf.uint64
    return tf.int64 if fits_int64 and held in (None, tf.int64) else given


def as_keys(layer: keras.Layer, x: Any, held: tf.DType | None) -> Any:
    """Converts `x` for a layer whose keys so far have the dtype `held`."""
    if isinstance(x, tf.Tensor) and x.dtype.name == _keras_internals.UNKNOWN_DTYPE:
        raise TypeError(f"Keras has cast the keys of {layer.name}. {_ADVICE}")
    x = as_tensor(x, held)
    are_other_floats = x.dtype.is_floating and held not in (None, x.dtype)
    if are_other_floats and _keras_internals.is_tracing_default_signature():
        return asserting(layer, tf.zeros_like(x, held), False, _GUESSED_SIGNATURE)
    dtype = lookup_dtype(x.dtype, held)
    return x if dtype == x.dtype else tf.cast(x, dtype)


def refuse_floats_in_a_model(layer: keras.Layer, dtype: tf.DType) -> None:
    """For float keys, in a layer whose dtype the user has not chosen."""
    if _keras_internals.outermost_caller(layer) is not layer:
        raise TypeError(
            f"{layer.name} got {dtype.name} keys inside a model, where Keras "
            "may have cast them and merged some. Give the model a keras.Input "
            "with the dtype of the keys. If they are floats, set key_dtype too."
        )


def checked_for_merges(layer: keras.Layer, keys: tf.Tensor) -> tf.Tensor:
    model = _keras_internals.outermost_caller(layer)
    if model is not layer and _were_widened(keys):
        return asserting(layer, keys, False, _WIDENED)
    if not keys.dtype.is_integer or not _passes_through_floats(layer, model):
        return keys
    is_large = tf.abs(tf.cast(keys, tf.float32)) >= 2.0**24
    return asserting(layer, keys, ~tf.reduce_any(is_large), _MAY_HAVE_BEEN_CAST)


def asserting(layer: keras.Layer, x: Any, condition: Any, message: str) -> Any:
    """Returns `x`, or fails at run time unless `condition` holds."""
    check = tf.raw_ops.Assert(condition=condition, data=[layer.name, message])
    with tf.control_dependencies([check]):
        return tf.identity(x)


def _passes_through_floats(layer: keras.Layer, model: keras.Layer) -> bool:
    """A Sequential inside another gets floats from the outer one, and casts back."""
    first = model
    while isinstance(first, keras.Sequential):
        first = first.layers[0]
    return first is layer and model.input_dtype == "float32"


def _were_widened(keys: tf.Tensor) -> bool:
    if not tf.is_symbolic_tensor(keys):
        return False
    source = keys.op.inputs[0].dtype if keys.op.type == "Cast" else keys.dtype
    return (
        source.is_floating and keys.dtype.is_floating and source.size < keys.dtype.size
    )
