"""Chooses the ops for a call, by the call and by the device that runs it.

The ops on records and embeddings are the fastest, but run on a CPU alone. The
same results can be composed from the ops that every device has.

    Call                              Keys                      Route
    unique, duplicated                one dense tensor          the unique ops
      with sorted, size, consecutive  records, ragged rows      composed
      otherwise                       ... with text or ragged   records op
                                      ... of dense numbers      by device
    index_of on elements              int32, int64              IndexOf
    index_of on elements or axis 0    with text or ragged       records op
                                      other numbers             by device
    index_of on another axis          any                       composed
    EmbeddingBag, optimizers          float32, float64          by device
                                      other floats, or remote   composed

"By device" is the CPU's op on a CPU, and composed on a GPU, under XLA and in ONNX. A
trace does not know its device, so a graph holds both, and the device runs one.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable
from typing import Any

import tensorflow as tf

from tf_unique._backends.custom_ops import ops, records
from tf_unique._backends.custom_ops.ops import CustomOps
from tf_unique._calls.arguments import Columns, is_first_axis
from tf_unique._calls.call import Call, Layout, Scope, Wants
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs
from tf_unique._tensors import derivatives, placement
from tf_unique._tensors.gathers import as_gathered

BY_DEVICE = "tf_unique_by_device"  # In the name of the ops that choose.
_COMPOSED = CustomOps()


class RoutedOps(CustomOps):
    has_cpu_ops = True

    def run(self, call: Call) -> Outputs:
        if call.layout < Layout.RECORDS:
            return ops.execute(call) if tf.executing_eagerly() else self.group(call)
        if not _suits_records_op(call):
            return super().run(call)
        if _runs_on_cpu(call.x.values()):
            return records.unique(call)[0]
        wants = call.wants._replace(indices=True)

        def outputs(run: Callable[[Call], Outputs], x: Columns) -> Any:
            y, idx, indices, count, _ = run(call._replace(x=x, wants=wants))
            return [*y.values()], [idx, indices, count][: 2 + wants.count]

        y, (idx, indices, *count) = _by_device(
            functools.partial(outputs, lambda call: records.unique(call)[0]),
            functools.partial(outputs, _COMPOSED.run),
            _without_gradients(call.x),
        )
        y = {at: as_gathered(rows, call.x[at], indices) for at, rows in zip(call.x, y)}
        return Outputs(y, idx, indices, *count)

    def duplicated(self, call: Call, keep: str) -> tf.Tensor:
        call = call.as_records()
        if keep != "first" or not _suits_records_op(call):
            return super().duplicated(call, keep)
        return _by_device(
            lambda x: records.unique(call._replace(x=x, wants=Wants(y=False)))[1],
            lambda x: _COMPOSED.duplicated(call._replace(x=x), keep),
            _without_gradients(call.x),
        )

    def number_sequences(self, x: tf.RaggedTensor, options: Options) -> tf.Tensor:
        if options.sorted:
            return super().number_sequences(x, options)
        call = Call(Scope.ALL, Layout.SEQUENCES, x, options, Wants(y=False))
        return self.run(call).idx

    def index_of(
        self, x: tf.Tensor, keys: tf.Tensor, axis: Any, options: Options
    ) -> tf.Tensor:
        if ops.has_index_of_op(x, axis):
            return super().index_of(x, keys, axis, options)
        if axis is None:
            found = self.index_of(ops.flat(x), ops.flat(keys), 0, options)
            if x.shape.rank != 1:
                found = placement.reshape(found, placement.shape_of(x))
                found.set_shape(x.shape)
            return found
        if is_first_axis(axis, x.shape.rank) and x.shape.rank and keys.shape.rank:
            return self.index_of_records({"x": x}, {"x": keys}, options)
        return super().index_of(x, keys, axis, options)

    def index_of_records(
        self, x: Columns, keys: Columns, options: Options
    ) -> tf.Tensor:
        if _runs_on_cpu(x.values()):
            return records.index_of(x, keys, options)
        # ONNX could not convert the bitcast that int32 needs to leave a branch.
        wide = options._replace(out_idx=tf.int64)
        on_cpu = functools.partial(records.index_of, options=wide)
        composed = functools.partial(_COMPOSED.index_of_records, options=wide)
        return tf.cast(
            _by_device(on_cpu, composed, *map(_without_gradients, (x, keys))),
            options.out_idx,
        )

    def by_device(
        self, on_cpu: Callable[..., Any], composed: Callable[..., Any], inputs: Columns
    ) -> Any:
        return _by_device(on_cpu, composed, inputs)

    def comparable_dtype(self) -> tf.DType:
        return tf.int32 if _is_eager_on_cpu() else tf.int64


def _without_gradients(columns: Columns) -> Columns:
    return {at: derivatives.without(columns[at]) for at in columns}


def _suits_records_op(call: Call) -> bool:
    is_plain = call.options.size is None and not call.options.sorted
    return call.layout is Layout.RECORDS and call.scope is Scope.ALL and is_plain


def _is_eager_on_cpu() -> bool:
    return tf.executing_eagerly() and not tf.raw_ops.DeviceIndex(device_names=["CPU"])


def _runs_on_cpu(columns: Iterable[Any]) -> bool:
    """Returns whether the call is sure to, even before a graph is placed."""
    are_numbers = (isinstance(c, tf.Tensor) and c.dtype != tf.string for c in columns)
    return not all(are_numbers) or _is_eager_on_cpu()


def _by_device(
    on_cpu: Callable[..., Any], composed: Callable[..., Any], *sides: Columns
) -> Any:
    """Calls one of the two on `sides`."""
    if _runs_on_cpu(sides[0].values()):
        return on_cpu(*sides)
    if tf.executing_eagerly():
        return composed(*sides)
    # A GPU would pass int32 into and out of a branch through the host.
    moved = [{at: placement.movable(side[at]) for at in side} for side in sides]
    traced: dict[Any, Any] = {}

    def branch(function: Callable[..., Any]) -> Any:
        inputs = (
            {at: placement.restored(columns[at], side[at].dtype) for at in side}
            for columns, side in zip(moved, sides)
        )
        traced[function] = function(*inputs)
        return tf.nest.map_structure(placement.movable, traced[function])

    def like_composed(result: tf.Tensor, model: tf.Tensor) -> tf.Tensor:
        result = placement.restored(result, model.dtype)
        result.set_shape(model.shape)
        return result

    # Unlike `execute_fn_for_device`, this is lowered before ops are placed, so one that
    # has no GPU kernel can still move to the CPU.
    index = tf.raw_ops.DeviceIndex(device_names=["CPU"], name=BY_DEVICE)
    branches = [functools.partial(branch, each) for each in (on_cpu, composed)]
    results = tf.switch_case(index, branches, name=BY_DEVICE)
    return tf.nest.map_structure(like_composed, results, traced[composed])
