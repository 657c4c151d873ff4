"""Unique as a Keras layer."""

from __future__ import annotations

import types
from typing import Any

import keras
import tensorflow as tf

from tf_unique._api.unique import unique_with_counts_v2
from tf_unique._calls import conversion, tables
from tf_unique._calls.arguments import Axis, TensorLike
from tf_unique._calls.options import Algorithm
from tf_unique._calls.results import UniqueWithCounts
from tf_unique.layers._config import from_json, plain, to_json
from tf_unique.layers._keras_internals import require_tensorflow


@keras.saving.register_keras_serializable("tf_unique")
class Unique(keras.layers.Layer):
    """`unique_with_counts_v2` as a layer, with the same arguments and results.

    The batch dimension is one like any other, so by default the keys are the
    elements of the whole batch. `axis` and `fill_value` are constants.

    >>> ids = keras.Input([2], dtype="int64")
    >>> model = keras.Model(ids, tf_unique.layers.Unique()(ids).y)
    >>> model(tf.constant([[7, 5], [5, 9]], tf.int64)).numpy().tolist()
    [7, 5, 9]
    """

    def __init__(
        self,
        axis: Axis = None,
        out_idx: tf.DType = tf.int32,
        name: str | None = None,
        *,
        sorted: bool = False,
        equal_nan: bool | None = None,
        size: int | None = None,
        fill_value: TensorLike | None = None,
        algorithm: Algorithm = "auto",
        **layer_arguments: Any,
    ) -> None:
        require_tensorflow("Unique")
        # A cast to the layer's float type would merge keys that differ.
        super().__init__(name=name, **{**layer_arguments, "autocast": False})
        self._options = types.SimpleNamespace(
            axis=plain(axis),
            out_idx=tf.as_dtype(out_idx).name,
            sorted=plain(sorted),
            equal_nan=plain(equal_nan),
            size=plain(size),
            fill_value=plain(fill_value),
            algorithm=algorithm,
        )

    def __call__(self, x: Any, *arguments: Any, **keywords: Any) -> Any:
        if tables.is_tabular(x):  # It is never symbolic, and Keras cannot convert it.
            return self.call(x)
        if (columns := tables.columns_of(x)) is None:
            x = _converted(x, "x")
        else:
            x = {at: _converted(column, f"x[{at!r}]") for at, column in columns.items()}
        # Keras turns XLA on where there is a GPU, and XLA has no strings.
        dtypes = [getattr(column, "dtype", None) for column in tf.nest.flatten(x)]
        if any(dtype is not None and dtype == "string" for dtype in dtypes):
            self.supports_jit = False
        return super().__call__(x, *arguments, **keywords)

    def call(self, x: TensorLike) -> UniqueWithCounts:
        return unique_with_counts_v2(x, **vars(self._options))

    def compute_output_spec(self, x: Any) -> UniqueWithCounts:
        """Keras would trace a ragged input as a dense one."""
        outputs = UniqueWithCounts(*super().compute_output_spec(x))
        if _is_ragged(x) and self._options.axis is None:
            return outputs._replace(idx=_ragged_like(x, outputs.idx.dtype))
        if not any(map(_is_ragged, tf.nest.flatten(x))):
            return outputs
        y = tf.nest.map_structure(
            lambda given, y: _ragged_like(y, y.dtype) if _is_ragged(given) else y,
            x,
            outputs.y,
        )
        return outputs._replace(y=y)

    def get_config(self) -> dict[str, Any]:
        fill = to_json(self._options.fill_value)
        return {**super().get_config(), **vars(self._options), "fill_value": fill}

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Unique:
        return cls(**{**config, "fill_value": from_json(config["fill_value"])})


def _is_ragged(x: Any) -> bool:
    return getattr(x, "ragged", False)  # Keras 3.8 and a dict have no such flag.


def _ragged_like(x: keras.KerasTensor, dtype: str) -> keras.KerasTensor:
    return keras.KerasTensor(x.shape, dtype, ragged=True)


def _converted(x: Any, name: str) -> Any:
    """Keras's own conversion of arrays would merge keys."""
    kinds = (tf.is_tensor, keras.backend.is_keras_tensor)
    has_tensors = any(is_one(leaf) for leaf in tf.nest.flatten(x) for is_one in kinds)
    return x if has_tensors else conversion.to_tensor(x, name)
