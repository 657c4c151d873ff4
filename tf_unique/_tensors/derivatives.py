"""Gives a tensor derivatives other than those of the ops that made it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.eager import record

_Linear = Callable[[tf.Tensor], tf.Tensor]


def with_dense_gradient(tensor: tf.Tensor) -> tf.Tensor:
    """Returns `tensor`, and passes on a gradient of `IndexedSlices` as a tensor."""
    same = tf.reshape(tensor, tf.shape(tensor))
    same.set_shape(tensor.shape)
    return same


def attach(
    y: tf.Tensor,
    x: tf.Tensor,
    *,
    forward: _Linear,
    backward: _Linear,
    on_the_way_in: _Linear = lambda x: x,
    on_the_way_out: _Linear = with_dense_gradient,
) -> tf.Tensor:
    """Returns `y`, as a function of `x` with these derivatives.

    `tf.custom_gradient` alone would do, but that in a graph forward mode ignores it.
    """

    def gradient(of_y: Any) -> tf.Tensor:
        return backward(tf.convert_to_tensor(of_y))

    @tf.custom_gradient
    def for_graphs(_: tf.Tensor) -> Any:
        return tf.stop_gradient(value), gradient

    value = y
    with record.stop_recording():
        y = for_graphs(on_the_way_in(x))
        y = on_the_way_out(y)  # A saved custom gradient must get a dense one.
    record.record_operation(
        "TfUniqueDerivatives",
        [y],
        [x],
        backward_function=lambda of_y: [gradient(of_y)],
        forward_function=lambda tangent: [forward(tangent)],
    )
    return y


def without(x: tf.Tensor) -> tf.Tensor:
    """Stops the gradient, if there is one. A GPU would copy int32 to the host."""
    if isinstance(x, tf.RaggedTensor):
        return x.with_flat_values(without(x.flat_values))
    return tf.stop_gradient(x) if x.dtype.is_floating or x.dtype.is_complex else x
