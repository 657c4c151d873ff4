"""Keeps Keras from casting a layer's keys to floats, which would merge them."""

from __future__ import annotations

from typing import Any

import keras
import tensorflow as tf
from keras.src.backend.common import global_state
from keras.src.backend.common.stateless_scope import get_stateless_scope

from tf_unique._calls import arguments, constants, conversion
from tf_unique._process.tracing import without_autograph
from tf_unique.layers._backend import require_tensorflow
from tf_unique.layers._keys import Keys

# No key has this dtype. It marks an Input that Sequential has made for us.
UNKNOWN_DTYPE = "float8_e5m2"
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


class KeyedLayer(keras.layers.Layer):
    """A layer whose first weight is its `Keys`."""

    def __init__(self, **layer_arguments: Any) -> None:
        require_tensorflow(type(self).__name__)
        super().__init__(**{**layer_arguments, "autocast": False})
        # As in Keras's own lookups, a list is one batch.
        self._convert_input_args, self._allow_non_tensor_positional_args = False, True
        self._was_given_dtype = False
        self._maybe_initialize_trackable()

    @property
    def _keys(self) -> Keys:
        """It is no attribute, as a `tf.train.Checkpoint` would then look for it."""
        keys: Keys = self._non_trainable_variables[0]
        return keys

    @property
    def _has_chosen_dtype(self) -> bool:
        """The dtype of a batch may be Keras's choice, and not the user's."""
        return self._was_given_dtype or self._keys.count() > 0

    @property
    def variable_dtype(self) -> str:
        return str(self.compute_dtype)

    def _dtype_for(self, given: tf.DType) -> tf.DType:
        """Returns the dtype in which keys of the `given` one are looked up."""
        fits_int64 = given.is_integer and given != tf.uint64
        holds_int64 = self._keys.key_dtype in (None, tf.int64)
        return tf.int64 if fits_int64 and holds_int64 else given

    def _as_keys(self, x: Any) -> Any:
        held = self._keys.key_dtype
        if isinstance(x, tf.Tensor) and x.dtype.name == UNKNOWN_DTYPE:
            raise TypeError(f"Keras has cast the keys of {self.name}. {_ADVICE}")
        x = as_tensor(x, held)
        if x.dtype.is_floating and held not in (None, x.dtype) and _is_guessed_trace():
            return self._checked(tf.zeros_like(x, held), False, _GUESSED_SIGNATURE)
        dtype = self._dtype_for(x.dtype)
        return x if dtype == x.dtype else tf.cast(x, dtype)

    def _checked(self, x: Any, condition: Any, message: str) -> Any:
        """Returns `x`, or fails at run time unless `condition` holds."""
        check = tf.raw_ops.Assert(condition=condition, data=[self.name, message])
        with tf.control_dependencies([check]):
            return tf.identity(x)

    def _accept(self, keys: tf.Tensor) -> tf.Tensor:
        """Settles the dtypes of the layer and its Input, and checks for casts."""
        context = global_state.get_global_attribute("current_call_ctx")
        model = getattr(context, "entry_layer", self)
        if model is not self and keys.dtype.is_floating and not self._has_chosen_dtype:
            raise TypeError(
                f"{self.name} got {keys.dtype.name} keys inside a model, where Keras "
                "may have cast them and merged some. Give the model a keras.Input "
                "with the dtype of the keys. If they are floats, set key_dtype too."
            )
        self._keys.vocabulary_of(keys.dtype)
        for node in self._inbound_nodes:
            for x in node.input_tensors:
                if x.dtype is None:
                    x._dtype = x._keras_history.operation._dtype = keys.dtype.name
        if model is not self and _were_widened(keys):
            return self._checked(keys, False, _WIDENED)
        if not keys.dtype.is_integer or not self._gets_floats(model):
            return keys
        is_large = tf.abs(tf.cast(keys, tf.float32)) >= 2.0**24
        return self._checked(keys, ~tf.reduce_any(is_large), _MAY_HAVE_BEEN_CAST)

    def _gets_floats(self, model: keras.Layer) -> bool:
        """A Sequential that starts with another takes floats, which that casts back."""
        first = model
        while isinstance(first, keras.Sequential):
            first = first.layers[0]
        return first is self and model.input_dtype == "float32"

    def save_own_variables(self, store: Any) -> None:
        self._keys.save(store)

    def load_own_variables(self, store: Any) -> None:
        self._keys.load(store)

    def _stored_tables(self) -> list[KeyedLayer]:
        return [self]

    def _refuse_stateless_call(self) -> None:
        scope = get_stateless_scope()
        if scope is not None and scope.get_current_value(self._keys) is not None:
            raise ValueError(
                f"{self.name} cannot take part in a stateless call, as its keys are a "
                "hash table and no tensor. Look the keys up before that call."
            )

    # A `tf.train.Checkpoint` calls the rest.

    def _trackable_children(self, *arguments: Any, **keywords: Any) -> Any:
        _ = self._keys.vocabulary  # That of an earlier restore may still wait.
        return super()._trackable_children(*arguments, **keywords)

    @without_autograph
    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        return {"description": tf.constant(self._keys.describe())}

    def _restore_from_tensors(self, restored_tensors: dict[str, Any]) -> tf.Operation:
        if tf.executing_eagerly():  # A SavedModel traces this, and needs none of it.
            self._keys.restore(restored_tensors["description"].numpy())
        return tf.no_op()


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


def _were_widened(keys: tf.Tensor) -> bool:
    if not tf.is_symbolic_tensor(keys):
        return False
    source = keys.op.inputs[0].dtype if keys.op.type == "Cast" else keys.dtype
    return (
        source.is_floating and keys.dtype.is_floating and source.size < keys.dtype.size
    )


def _is_guessed_trace() -> bool:
    """Saving a subclassed model traces it on floats, whatever it was called with."""
    return getattr(tf.compat.v1.get_default_graph(), "name", "") == "serving_default"
