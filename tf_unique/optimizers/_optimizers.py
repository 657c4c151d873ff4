"""Adam and Adagrad, on the rows of a gradient alone."""

from __future__ import annotations

from typing import Any

import keras
import tensorflow as tf

from tf_unique.optimizers._by_rows import ByRows


@keras.saving.register_keras_serializable("tf_unique")
class LazyAdam(ByRows, keras.optimizers.Adam):
    """Keras's `Adam` with its arguments, but a row with no gradient stays as it is.

    It sums the duplicates of `IndexedSlices`, and then updates only those rows and
    their moments, as PyTorch's `SparseAdam` does. That is not Adam, whose momentum goes
    on moving every row. With `weight_decay`, `use_ema` or `gradient_accumulation_steps`
    it is Adam on the summed gradient, and as slow.

    >>> table = tf.Variable([1.0, 1.0])
    >>> gradient = tf.IndexedSlices(tf.constant([2.0, 3.0]), tf.constant([1, 1]))
    >>> tf_unique.optimizers.LazyAdam(0.5).apply([gradient], [table])
    >>> table.numpy().round(3).tolist()
    [1.0, 0.5]
    """

    def slots_and_settings(self, rate: tf.Tensor) -> tuple[list[Any], list[Any]]:
        step = tf.cast(self.iterations + 1, rate.dtype)
        rate *= tf.sqrt(1 - self.beta_2**step) / (1 - self.beta_1**step)
        slots = [self._momentums, self._velocities]
        slots += [self._velocity_hats] if self.amsgrad else []
        return slots, [rate, self.epsilon, 1 - self.beta_1, 1 - self.beta_2]


@keras.saving.register_keras_serializable("tf_unique")
class Adagrad(ByRows, keras.optimizers.Adagrad):
    """Keras's `Adagrad` with its arguments, and its result on the dense gradient.

    It sums the duplicates of `IndexedSlices`, and reads and writes only those rows.
    """

    def slots_and_settings(self, rate: tf.Tensor) -> tuple[list[Any], list[Any]]:
        return [self._accumulators], [rate, self.epsilon, 0.0, 0.0]
