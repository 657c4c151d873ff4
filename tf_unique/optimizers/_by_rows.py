"""Makes an optimizer of Keras's sum a gradient's duplicates, and touch its rows."""

from __future__ import annotations

import functools
from typing import Any

import keras
import tensorflow as tf

from tf_unique._api.reduce import sum_duplicates
from tf_unique._embeddings import bags, updates
from tf_unique.layers._keras_internals import require_tensorflow


class ByRows(keras.optimizers.Optimizer):
    """A mixin: list it first. Keras's class handles dense gradients."""

    def slots_and_settings(self, rate: tf.Tensor) -> tuple[list[Any], list[Any]]:
        """Returns Keras's lists of slots, and the settings of `updates.apply`."""
        raise NotImplementedError

    def build(self, var_list: Any) -> None:
        require_tensorflow(type(self).__name__)
        super().build(var_list)

    def apply(self, grads: Any, trainable_variables: Any = None) -> None:
        variables = None if trainable_variables is None else [*trainable_variables]
        for gradient, variable in zip(grads, variables or self._trainable_variables):
            if isinstance(gradient, tf.Tensor) and _is_regularized_table(variable):
                _warn_of_regularizer(variable.path)
        super().apply([*map(self._summed, grads)], variables)

    def _summed(self, gradient: Any) -> Any:
        if not isinstance(gradient, tf.IndexedSlices):
            return gradient
        if self.weight_decay or self.use_ema or self.gradient_accumulation_steps:
            return tf.convert_to_tensor(gradient)  # These touch every row anyway.
        is_summed = bags.has_distinct_indices(gradient)
        summed = gradient if is_summed else sum_duplicates(gradient)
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
        slots, settings = self.slots_and_settings(rate)
        own = [each[self._get_variable_index(variable)].value for each in slots]
        table = variable.value if isinstance(variable, keras.Variable) else variable
        settings = tf.stack([tf.convert_to_tensor(s, rate.dtype) for s in settings])
        updates.apply([table, *own], tf.cast(gradient, rate.dtype), settings)


def _is_regularized_table(variable: Any) -> bool:
    has_regularizer = getattr(variable, "regularizer", None) is not None
    return has_regularizer and variable.name == "embeddings"


@functools.cache
def _warn_of_regularizer(path: str) -> None:
    tf.get_logger().warning(
        "The regularizer of %s makes its gradient dense, so each step updates every "
        "row, which is much slower. To penalize only the rows in use, give the layer "
        "an activity_regularizer instead.",
        path,
    )


class _Divisible(tf.IndexedSlices):
    """Keras divides each gradient by `loss_scale_factor`."""

    def __truediv__(self, scale: Any) -> tf.IndexedSlices:
        return tf.IndexedSlices(self.values / scale, self.indices, self.dense_shape)
