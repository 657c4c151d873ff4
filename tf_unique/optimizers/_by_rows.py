"""Makes an optimizer of Keras's sum a gradient's duplicates, and touch its rows."""

from __future__ import annotations

from typing import Any

import keras
import tensorflow as tf

from tf_unique._api.reduce import sum_duplicates
from tf_unique.layers._keras_internals import read_without_copies, require_tensorflow


class ByRows(keras.optimizers.Optimizer):
    """A mixin: list it first. Keras's class handles dense gradients."""

    def update_rows(self, gradient: tf.IndexedSlices, variable: Any, rate: Any) -> None:
        """The indices are distinct, and the rest has the dtype of the variable."""
        raise NotImplementedError

    def slot(self, slots: list[Any], variable: Any) -> tf.Variable:
        return slots[self._get_variable_index(variable)].value

    def build(self, var_list: Any) -> None:
        require_tensorflow(type(self).__name__)
        super().build(var_list)

    def apply(self, grads: Any, trainable_variables: Any = None) -> None:
        super().apply([*map(self._summed, grads)], trainable_variables)

    def _summed(self, gradient: Any) -> Any:
        if not isinstance(gradient, tf.IndexedSlices):
            return gradient
        if self.weight_decay or self.use_ema or self.gradient_accumulation_steps:
            return tf.convert_to_tensor(gradient)  # These touch every row anyway.
        summed = sum_duplicates(gradient)
        return _Divisible(summed.values, summed.indices, summed.dense_shape)

    def _clip_gradients(self, grads: Any) -> list[Any]:
        """Keras would make them dense. The rows that they lack change no norm."""
        are_sparse = [isinstance(gradient, tf.IndexedSlices) for gradient in grads]
        values = [
            g.values if is_sparse else g for g, is_sparse in zip(grads, are_sparse)
        ]
        return [
            tf.IndexedSlices(clipped, g.indices, g.dense_shape)
            if is_sparse
            else clipped
            for g, is_sparse, clipped in zip(
                grads, are_sparse, super()._clip_gradients(values)
            )
        ]

    def update_step(self, gradient: Any, variable: Any, learning_rate: Any) -> None:
        if not isinstance(gradient, tf.IndexedSlices):
            super().update_step(gradient, variable, learning_rate)
            return
        if tf.distribute.get_strategy().num_replicas_in_sync > 1:
            gradient = sum_duplicates(gradient)  # It has joined those of all replicas.
        rate = tf.cast(learning_rate, variable.dtype)
        self.update_rows(tf.cast(gradient, variable.dtype), variable, rate)
        read_without_copies(variable)


class _Divisible(tf.IndexedSlices):
    """Keras divides each gradient by `loss_scale_factor`."""

    def __truediv__(self, scale: Any) -> tf.IndexedSlices:
        return tf.IndexedSlices(self.values / scale, self.indices, self.dense_shape)
