"""The backend of stock ops. It asks our ops for their static shapes and errors."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tf_unique._backends.custom_ops.ops import CustomOps
from tf_unique._backends.stock_ops import checks, groups, members
from tf_unique._calls import arguments
from tf_unique._calls.call import Call
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs
from tf_unique._compose.backend import Backend


class StockOps(Backend):
    def group(self, call: Call) -> Outputs:
        shapes = _shapes_of(call)
        with tf.name_scope(call.name or "unique"):
            outputs = self.lower(call)
        for tensor, shape in zip(outputs, shapes):
            if tensor is not None and shape is not None:
                tensor.set_shape(shape)
        return outputs

    def reduce(
        self, data: tf.Tensor, reduction: str, idx: tf.Tensor, count: tf.Tensor
    ) -> tf.Tensor:
        with _throwaway_graph():
            rows, *grouping = map(_placeholder, [data, idx, count])
            shape = CustomOps().reduce(rows, reduction, *grouping).shape
        reduced = self.lower_reduce(data, reduction, idx, count)
        reduced.set_shape(shape)
        return reduced

    def positions(self, idx: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
        return members.positions(idx, count)

    def number_sequences(self, x: tf.RaggedTensor, options: Options) -> tf.Tensor:
        if options.sorted:
            raise ValueError(
                "portable() has no stock op for sorted=True on ragged rows"
            )
        return super().number_sequences(x, options)

    def lower(self, call: Call) -> Outputs:
        return groups.run(call)

    def lower_reduce(
        self, data: tf.Tensor, reduction: str, idx: tf.Tensor, count: tf.Tensor
    ) -> tf.Tensor:
        return members.reduce(checks.checked_data(data, idx), reduction, idx, count)


def _shapes_of(call: Call) -> list[tf.TensorShape | None]:
    """Returns `None` for an output that is not wanted."""
    axis = tf.get_static_value(call.axis) if tf.is_tensor(call.axis) else None
    with _throwaway_graph():
        stand_in = call._replace(
            x=_placeholder(call.x),
            axis=_placeholder(call.axis) if axis is None else tf.constant(axis),
            row_splits=_placeholder(call.row_splits),
            options=call.options._replace(
                fill_value=_placeholder(call.options.fill_value)
            ),
        )
        y, idx, indices, count, y_splits = CustomOps().group(stand_in)
    return [
        y.shape,
        idx.shape if call.wants.idx else None,
        indices.shape if call.wants.indices else None,
        count.shape if call.wants.count else None,
        None if y_splits is None else y_splits.shape,
    ]


@contextlib.contextmanager
def _throwaway_graph() -> Iterator[None]:
    try:
        with tf.Graph().as_default():
            yield
    except ValueError as error:
        raise arguments.shape_error(str(error)) from None


def _placeholder(value: Any) -> Any:
    if not tf.is_tensor(value):
        return value
    return tf.compat.v1.placeholder(value.dtype, value.shape)
