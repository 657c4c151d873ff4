"""An embedding that is pooled for each example."""

from __future__ import annotations

from typing import Any

import keras
import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._embeddings.bags import bag_of_each, sum_bags
from tf_unique._tensors.checks import are_same
from tf_unique.layers._keras_internals import require_tensorflow

_COMBINERS = ("sum", "mean", "sqrtn")
_LIKE_IDS = "weights must have the form of ids"


@keras.saving.register_keras_serializable("tf_unique")
class EmbeddingBag(keras.layers.Embedding):
    """Keras's `Embedding`, and then a pooling over the last dimension of the ids.

    The ids are dense, ragged or sparse integers. It has that layer's arguments and its
    one weight. On a CPU it never makes a row for each id, and the table's gradient has
    each distinct id once.

    >>> table = keras.initializers.Constant([[0.0], [1.0], [4.0]])
    >>> bag = tf_unique.layers.EmbeddingBag(3, 1, embeddings_initializer=table)
    >>> bag(tf.ragged.constant([[1, 2], []])).numpy().tolist()
    [[2.5], [0.0]]

    Args:
      combiner: `"sum"`, `"mean"` or `"sqrtn"`, as in `tf.nn.embedding_lookup_sparse`.
        An empty bag gives zeros. With `mask_zero`, id 0 is left out.

    Call arguments:
      ids: Rows of the table. One that is out of range is an error, as for `tf.gather`.
      weights: Optional factors, in the form of `ids`.
    """

    def __init__(
        self, input_dim: int, output_dim: int, combiner: str = "mean", **arguments: Any
    ) -> None:
        require_tensorflow("EmbeddingBag")
        if combiner not in _COMBINERS:
            raise ValueError(f"combiner must be in {_COMBINERS}, but is {combiner!r}")
        super().__init__(input_dim, output_dim, **arguments)
        self.combiner = combiner

    def call(self, ids: Any, weights: Any = None) -> Any:
        if not ids.dtype.is_integer:
            raise TypeError(
                f"ids must be integers, but are {ids.dtype.name}. Give the model a "
                "keras.Input with an integer dtype."
            )
        if not ids.shape.rank:
            raise ValueError(f"ids must have a last dimension, but have {ids.shape}")
        ids = tf.cast(ids, tf.int64)  # A GPU would work on int32 on the host.
        inner = getattr(ids, "values", ids)
        if weights is not None:
            weights = _values_like(weights, ids)
        if isinstance(ids, tf.RaggedTensor) and ids.shape.rank > 2:
            return ids.with_values(self.call(inner, weights))

        table = self.embeddings  # With LoRA it is a tensor.
        table = table.value if isinstance(table, keras.Variable) else table
        leading, splits = _bags_of(ids)
        flat = tf.reshape(inner, [-1])
        factors = [] if weights is None else [tf.reshape(weights, [-1])]
        factors = [tf.cast(each, table.dtype) for each in factors]
        pooled = sum_bags(table, flat, splits, self.mask_zero, *factors)
        if self.combiner != "sum":
            pooled *= self._scales(self._sizes(flat, splits, table.dtype, *factors))
        pooled = tf.reshape(pooled, tf.concat([leading, [self.output_dim]], 0))
        pooled.set_shape([*ids.shape[:-1], self.output_dim])
        return tf.cast(pooled, self.compute_dtype)

    def _sizes(
        self, ids: tf.Tensor, splits: tf.Tensor, dtype: tf.DType, *weights: tf.Tensor
    ) -> tf.Tensor:
        """Returns the sum of each bag's weights, or for "sqrtn" of their squares."""
        if not weights and not self.mask_zero:
            return tf.cast(splits[1:] - splits[:-1], dtype)
        (terms,) = weights or [tf.ones_like(ids, dtype)]
        if self.mask_zero:
            terms = tf.where(tf.equal(ids, 0), tf.zeros_like(terms), terms)
        terms = terms if self.combiner == "mean" else tf.square(terms)
        bags = bag_of_each(ids, splits)
        return tf.math.unsorted_segment_sum(terms, bags, tf.size(splits) - 1)

    def _scales(self, sizes: tf.Tensor) -> tf.Tensor:
        # The gradient of a division or a square root would be NaN for an empty bag.
        is_empty = tf.equal(sizes, 0)
        sizes = tf.where(is_empty, tf.ones_like(sizes), sizes)
        scales = 1 / sizes if self.combiner == "mean" else tf.math.rsqrt(sizes)
        return tf.where(is_empty, tf.zeros_like(scales), scales)[:, None]

    def compute_mask(self, ids: Any, mask: Any = None) -> None:
        """The dimension that a mask would cover is pooled."""

    def compute_output_shape(self, ids_shape: Any, weights_shape: Any = None) -> Any:
        return (*ids_shape[:-1], self.output_dim)

    def compute_output_spec(self, ids: Any, weights: Any = None) -> keras.KerasTensor:
        is_ragged = getattr(ids, "ragged", False) and len(ids.shape) > 2
        form = {"ragged": True} if is_ragged else {}  # Keras 3.8 has no such flag.
        shape = self.compute_output_shape(ids.shape)
        return keras.KerasTensor(shape, self.compute_dtype, **form)

    def get_config(self) -> dict[str, Any]:
        return {**super().get_config(), "combiner": self.combiner}


def _bags_of(ids: Any) -> tuple[tf.Tensor, tf.Tensor]:
    """Returns the leading dimensions, and the int64 splits of the flattened bags."""
    if isinstance(ids, tf.RaggedTensor):
        return ids.nrows(tf.int64)[None], tf.cast(ids.row_splits, tf.int64)
    shape = tf.shape(ids, tf.int64)
    leading, starts = shape[:-1], tf.range(tf.reduce_prod(shape[:-1]) + 1)
    if not isinstance(ids, tf.SparseTensor):
        return leading, starts * shape[-1]
    bags = tf.zeros_like(ids.values, tf.int64)
    for axis in range(ids.shape.rank - 1):
        bags = bags * shape[axis] + ids.indices[:, axis]
    splits = tf.searchsorted(bags, starts, out_type=tf.int64)
    message = "Sparse ids must be in row-major order. Call tf.sparse.reorder."
    return leading, _checked(splits, tf.reduce_all(bags[1:] >= bags[:-1]), message)


def _values_like(weights: Any, ids: Any) -> Any:
    """Returns the values of `weights`, after a check of their layout against `ids`."""
    (form, given), (wanted_form, wanted) = _layout_of(weights), _layout_of(ids)
    if form != wanted_form:
        raise TypeError(f"{_LIKE_IDS}, which are {wanted_form}, but are {form}")
    values = getattr(weights, "values", weights)
    if not weights.shape.is_compatible_with(ids.shape):
        raise ValueError(f"{_LIKE_IDS}, {ids.shape}, but have {weights.shape}")
    agree = are_same(given, wanted)
    return values * tf.cast(_checked(tf.constant(1), agree, _LIKE_IDS), values.dtype)


def _layout_of(x: Any) -> tuple[str, tf.Tensor]:
    if isinstance(x, tf.SparseTensor):
        return "sparse", tf.reshape(x.indices, [-1])
    if isinstance(x, tf.RaggedTensor):
        return "ragged", tf.cast(x.row_splits, tf.int64)
    return "dense", tf.shape(x, tf.int64)


def _checked(integers: tf.Tensor, condition: tf.Tensor, message: str) -> tf.Tensor:
    backend = choice.backend()
    return backend.after(backend.check(condition, message), integers)
