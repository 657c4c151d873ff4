"""All that the layers and optimizers need of Keras beyond its public API."""

from __future__ import annotations

from typing import Any

import keras
import tensorflow as tf
from keras.src.backend import tensorflow as tensorflow_backend
from keras.src.backend.common import global_state
from keras.src.backend.common.stateless_scope import get_stateless_scope
from keras.src.backend.common.symbolic_scope import in_symbolic_scope
from keras.src.utils.numerical_utils import encode_categorical_inputs

from tf_unique._streams import arrays

# No key has this dtype. It marks an Input that Sequential has made for a Lookup.
UNKNOWN_DTYPE = "float8_e5m2"
# Whether Keras is calling on placeholders, whose dtype may be made up.
wants_shapes_only = in_symbolic_scope


class KeysWeight(keras.Variable):
    """Stands for a layer's keys, as Keras copies a model through its variables.

    To Keras it is a scalar, whose NumPy value is the bytes of a `.npz` file. Its
    tensor is free for one flag that traces can read.
    """

    def __init__(self, layer: keras.Layer) -> None:
        self._layer, self._flag = layer, False
        with keras.name_scope(layer.name, caller=layer):
            super().__init__("zeros", (), "float32", trainable=False, name="keys")
        layer._track_variable(self)

    def numpy(self) -> Any:
        store: dict[str, Any] = {}
        self._layer.save_own_variables(store)
        return arrays.to_weight(store)

    def __array__(self, *_: Any, **__: Any) -> Any:
        return self.numpy()

    def assign(self, value: Any) -> None:
        weight = getattr(value, "tf_unique_keys", value)
        self._layer.load_own_variables(arrays.from_weight(weight, self._layer.name))

    def set_flag(self, flag: bool) -> None:
        if flag != self._flag and self._value is not None:
            with tf.init_scope():
                self._value.assign(float(flag))
        self._flag = flag

    def _initialize(self, value: Any) -> None:
        super()._initialize(lambda: float(self._flag))
        self._value.tf_unique_keys = self  # `get_state_tree` hands out `_value`.

    def server(self) -> str:
        """Returns the device that a ParameterServerStrategy chose for it, if any."""
        device = getattr(self._value, "device", "")
        return device if tf.DeviceSpec.from_string(device).job == "ps" else ""

    def is_in_stateless_call(self) -> bool:
        scope = get_stateless_scope()
        return scope is not None and scope.get_current_value(self) is not None


def require_tensorflow(name: str) -> None:
    """Other backends narrow int64, which merges keys, and cannot run the ops."""
    if (backend := keras.backend.backend()) != "tensorflow":
        raise RuntimeError(
            f"tf_unique's {name} needs Keras's TensorFlow backend, but that is "
            f"{backend!r}. Set KERAS_BACKEND=tensorflow."
        )


def leave_input_unconverted(layer: keras.Layer) -> None:
    """As in Keras's own lookups, a list then reaches `call` as one batch."""
    layer._convert_input_args, layer._allow_non_tensor_positional_args = False, True


def is_tracing_default_signature() -> bool:
    """Saving a subclassed model traces it on floats, whatever it was called with."""
    return getattr(tf.compat.v1.get_default_graph(), "name", "") == "serving_default"


def outermost_caller(layer: keras.Layer) -> keras.Layer:
    """Returns the model that is calling `layer`, or else the layer."""
    context = global_state.get_global_attribute("current_call_ctx")
    return getattr(context, "entry_layer", layer)


def set_symbolic_dtype(x: keras.KerasTensor, dtype: tf.DType | None) -> None:
    """A model casts its input to this dtype, or with `None` leaves it alone."""
    x._dtype = dtype and dtype.name


def settle_input_dtypes(layer: keras.Layer, dtype: tf.DType) -> None:
    """Gives `dtype` to each symbolic input of the layer that has none yet."""
    for node in layer._inbound_nodes:
        for x in node.input_tensors:
            if x.dtype is None:
                x._dtype = x._keras_history.operation._dtype = dtype.name


def encode(ids: Any, output_mode: str, width: int, sparse: bool) -> Any:
    encoded = encode_categorical_inputs(
        ids, output_mode, width, "int64", sparse, backend_module=tensorflow_backend
    )
    if sparse:  # Older Keras gives the mask an entry that is out of bounds.
        return tf.sparse.retain(encoded, encoded.indices[:, -1] < width)
    return encoded
