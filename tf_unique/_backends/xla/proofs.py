"""Shows while tracing that two lengths agree, as stock ops cannot fail under XLA later.

The trace is copied into a scratch graph, where each unknown length gets a large random
number, and ops that compute the same are merged. Shape inference then carries the
numbers along. Two lengths that end with one number are the same.
"""

from __future__ import annotations

import collections
import itertools
import operator
import random
from collections.abc import Hashable
from typing import Any

import tensorflow as tf


def same_length(
    x: tf.Tensor, axis: Any, source: tf.Tensor, source_axis: Any
) -> tf.Tensor:
    """Returns `x`, with a note of what shape inference cannot see."""
    if isinstance(axis, int) and isinstance(source_axis, int):
        notes = getattr(x, "tf_unique_lengths", {})
        x.tf_unique_lengths = {**notes, axis: (source, source_axis)}
    return x


def are_equal(a: tf.Tensor, b: tf.Tensor, axis: int) -> bool:
    if a.shape[axis] is not None and a.shape[axis] == b.shape[axis]:
        return True
    graph = tf.compat.v1.get_default_graph()
    scratch = getattr(graph, "tf_unique_scratch", None) or _Scratch()
    graph.tf_unique_scratch = scratch
    scratch.catch_up(graph)
    length = scratch.length_of(a, axis)
    return length is not None and length == scratch.length_of(b, axis)


class _Scratch:
    def __init__(self) -> None:
        self._graph, self._copied_ops = tf.Graph(), 0
        self._copies: dict[Hashable, tf.Tensor] = {}
        self._outputs: dict[Hashable, list[tf.Tensor]] = {}
        numbers = random.Random(0)
        self._numbers: dict[Hashable, int] = collections.defaultdict(
            lambda: numbers.randrange(2**18, 2**19)
        )

    def length_of(self, x: tf.Tensor, axis: int) -> int | None:
        shape = self._copies.get(x.ref(), x).shape
        return shape[axis] if -(shape.rank or 0) <= axis < (shape.rank or 0) else None

    def catch_up(self, graph: tf.Graph) -> None:
        ops = graph.get_operations()
        with self._graph.as_default():
            for op in ops[self._copied_ops :]:
                self._copy(op)
        self._copied_ops = len(ops)

    def _copy(self, op: tf.Operation) -> None:
        inputs = [self._copies.get(x.ref()) for x in op.inputs]
        attributes = {n: a for n, a in sorted(op.node_def.attr.items()) if n[0] != "_"}
        key: Hashable = op.name
        is_pure = not op.op_def.is_stateful and op.type != "Placeholder"
        if is_pure and all(x is not None for x in inputs):
            settings = [a.SerializeToString() for a in attributes.values()]
            key = (op.type, *settings, *(x.name for x in inputs if x is not None))
        if key not in self._outputs:
            dtypes = [output.dtype for output in op.outputs]
            try:
                copy = self._graph.create_op(op.type, inputs, dtypes, attrs=attributes)
                self._outputs[key] = copy.outputs
            except (TypeError, ValueError, tf.errors.OpError):  # Its lengths are new.
                self._outputs[key] = [*map(tf.compat.v1.placeholder, dtypes)]
        for i, output in enumerate(op.outputs):
            copy = self._copies[output.ref()] = self._outputs[key][i]
            if output.shape.is_compatible_with(copy.shape):
                copy.set_shape(output.shape)
            if copy.shape.rank is not None:
                shape = [self._length(output, axis) for axis in range(copy.shape.rank)]
                copy = _with_shape(copy, shape)
                self._copies[output.ref()] = self._outputs[key][i] = copy

    def _length(self, x: tf.Tensor, axis: int) -> int | None:
        source = getattr(x, "tf_unique_lengths", {}).get(axis)
        if source and x.shape[axis] is None:
            return self.length_of(*source)
        copy = self._copies[x.ref()]
        if copy.shape[axis] is not None:
            return int(copy.shape[axis])
        return self._numbers[_slice_along(copy.op, axis) or (copy.name, axis)]


def _with_shape(x: tf.Tensor, shape: list[int | None]) -> tf.Tensor:
    """Forgets the last lengths if they overflow int64, on which TensorFlow aborts."""
    sizes = itertools.accumulate((length or 1 for length in shape), operator.mul)
    safe = [length if size < 2**62 else None for length, size in zip(shape, sizes)]
    if safe != shape or not x.shape.is_compatible_with(shape):
        return tf.compat.v1.placeholder(x.dtype, safe)
    x.set_shape(shape)
    return x


def _slice_along(op: tf.Operation, axis: int) -> Hashable:
    """Describes `x[a:b]` without `x`, so that two tensors can be sliced alike."""
    moves_axes = ("ellipsis_mask", "new_axis_mask", "shrink_axis_mask")
    if op.type != "StridedSlice" or any(map(op.get_attr, moves_axes)):
        return None
    x, *vectors = op.inputs
    entries = [
        vector.op.inputs[axis].name
        if vector.op.type == "Pack"
        else _entry(vector, axis)
        for vector in vectors
    ]
    masks = [op.get_attr(name) >> axis & 1 for name in ("begin_mask", "end_mask")]
    return (x.shape[axis] or x.name, *entries, *masks)


def _entry(vector: tf.Tensor, axis: int) -> Hashable:
    values = tf.get_static_value(vector)
    return (vector.name, axis) if values is None else int(values[axis])
