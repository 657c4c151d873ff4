"""Turns a call into one of this library's ops."""

from __future__ import annotations

import functools
import operator
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tf_unique._backends.custom_ops.execution import Op
from tf_unique._calls.arguments import (
    INEXACT_DTYPES,
    check_dtype,
)
from tf_unique._calls.call import Call, Layout, Scope, Wants
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs
from tf_unique._compose import index_of
from tf_unique._compose.backend import Backend
from tf_unique._tensors import checks, placement

_Reader = Callable[[Call], Any]

# How a call gives each argument that an op may have. kernels/ops/definitions.cc says
# which op has which, and one that is missing here fails every call.
_INPUTS: dict[str, _Reader] = {
    "x": operator.attrgetter("x"),
    "axis": lambda call: _axis(call.axis),
    "fill_value": lambda call: (
        [] if (fill := call.options.fill_value) is None else [fill]
    ),
    "row_splits": lambda call: (
        _constant((), tf.int64) if call.row_splits is None else call.row_splits
    ),
}
_ATTRIBUTES: dict[str, _Reader] = {
    **{name: operator.attrgetter(f"options.{name}") for name in Options._fields},
    "size": lambda call: -1 if call.options.size is None else call.options.size,
    "flatten": lambda call: call.layout is Layout.ELEMENTS,
    "ragged": lambda call: call.row_splits is not None,
    "slices": lambda call: call.layout is Layout.SLICES,
    "with_idx": lambda call: call.wants.idx,
    # The gradient flows to the first occurrences.
    "with_indices": lambda call: call.wants.indices or call.x.dtype in INEXACT_DTYPES,
    "with_count": lambda call: call.wants.count,
    # Only a TF1 graph has reference variables, whose memory changes in place.
    "share_x": lambda _: tf.compat.v1.executing_eagerly_outside_functions(),
}

_PLAIN = Op("PlainUnique", "plain_unique")
_OF_VECTOR = Op("Unique", "unique")
_BY_SCOPE = {
    Scope.ALL: Op("UniqueV2", "unique_v2"),
    Scope.NEIGHBOURS: Op("UniqueConsecutive", "unique_consecutive"),
    Scope.ROWS: Op("UniquePerRow", "unique_per_row"),
}
_REDUCE = Op("Reduce", "reduce")
_POSITIONS = Op("Positions", "positions")
_INDEX_OF = Op("IndexOf", "index_of")


class _Plan(NamedTuple):
    op: Op
    inputs: list[_Reader]
    attributes: dict[str, Any]


def _plan(call: Call) -> _Plan:
    is_plain = call.layout is Layout.VECTOR and call.options.size is None
    op = _OF_VECTOR if is_plain else _BY_SCOPE[call.scope]
    names = [name for name in op.parameters if name not in (*_INPUTS, "name")]
    inputs = [_INPUTS[name] for name in op.parameters if name in _INPUTS]
    return _Plan(op, inputs, {name: _ATTRIBUTES[name](call) for name in names})


class CustomOps(Backend):
    """Uses only the ops that run on every device. routes.py adds those of the CPU."""

    def group(self, call: Call) -> Outputs:
        op, readers, attributes = _plan(call)
        return Outputs(
            *op(*[read(call) for read in readers], name=call.name, **attributes)
        )

    def reduce(
        self, data: tf.Tensor, reduction: str, idx: tf.Tensor, count: tf.Tensor
    ) -> tf.Tensor:
        # The ids come from unique, so no GPU need wait to check them.
        return _REDUCE(data, idx, count, reduction=reduction, check_idx=False)

    def positions(self, idx: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
        values, splits = _POSITIONS(idx, count, check_idx=False)
        return tf.RaggedTensor.from_row_splits(values, splits, validate=False)

    def index_of(
        self, x: tf.Tensor, keys: tf.Tensor, axis: Any, options: Options
    ) -> tf.Tensor:
        if has_index_of_op(x, axis):
            return _INDEX_OF(x, flat(keys), out_idx=options.out_idx)
        found = super().index_of(x, keys, axis, options)
        if axis is None or (x.shape + keys.shape).is_fully_defined():
            return found
        # If XLA compiles this graph later, it joins the two without a check.
        differ = tf.not_equal(placement.shape_of(x), placement.shape_of(keys))
        differ &= index_of.other_axes(x, index_of.along_of(axis))
        zero = self.check(~tf.reduce_any(differ), index_of.SHAPES_DIFFER)
        return checks.including(zero, found)

    def check(self, condition: tf.Tensor, *message: Any) -> tf.Tensor:
        """XLA drops assertions, so a false condition also makes one of our ops fail."""
        assertion = tf.raw_ops.Assert(condition=condition, data=message)
        with tf.control_dependencies([assertion]):
            data = tf.zeros([2], tf.int32)[: 1 + tf.cast(condition, tf.int32)]
        name = checks.name_for(message[0])
        return _REDUCE(data, [0, 0], [2], check_idx=False, name=name)[0]

    def after(self, check: tf.Tensor, integers: tf.Tensor) -> tf.Tensor:
        return checks.including(check, integers)


def execute(call: Call) -> Outputs:
    """Runs a call on one tensor eagerly, with as little Python as it can."""
    scope, layout, x, options, wants, name, _, row_splits, *_ = call
    if options.fill_value is not None:
        options = options._replace(fill_value=None)
    op, readers, attributes = _eager_plan(
        scope, layout, x.dtype, x._rank(), options, wants, row_splits is None
    )
    inputs = [read(call) for read in readers] if len(readers) > 1 else [x]
    return Outputs(*op.execute(inputs, attributes, name))


def has_index_of_op(x: tf.Tensor, axis: Any) -> bool:
    return axis is None and x.dtype in (tf.int32, tf.int64)


@functools.lru_cache(maxsize=256)
def _eager_plan(
    scope: Scope,
    layout: Layout,
    dtype: tf.DType,
    rank: int,
    options: Options,
    wants: Wants,
    is_dense: bool,
) -> tuple[Op, list[_Reader], list[Any]]:
    """Returns the fewest inputs, outputs and attributes, as each takes time."""
    if scope is Scope.ALL and layout is Layout.ELEMENTS and rank == 1:
        layout = Layout.VECTOR
    x, splits = tf.TensorSpec(None, dtype), None if is_dense else tf.TensorSpec(None)
    op, readers, attributes = _plan(
        Call(scope, layout, x, options, wants, None, None, splits)
    )
    # A tape records only the attributes that it is given, and the gradient reads these.
    for_gradient = ("flatten", "ragged", "size", "with_indices")
    always = {"out_idx", *(for_gradient if dtype in INEXACT_DTYPES else ())}
    needed = {
        name: value
        for name, value in attributes.items()
        if name in always or value != op.parameters[name].default
    }
    if op is _OF_VECTOR and needed.keys() <= _PLAIN.parameters.keys():
        op = _PLAIN
    return op, readers, [item for pair in needed.items() for item in pair]


@functools.cache
def plan_with_defaults(dtype: int, wants: Wants) -> tuple[Op, list[Any]]:
    """Returns the op and its attributes, for an eager call on a vector."""
    check_dtype(tf.as_dtype(dtype), "x")
    op, _, attributes = _eager_plan(
        Scope.ALL, Layout.VECTOR, tf.as_dtype(dtype), 1, Options(), wants, True
    )
    return op, attributes


def flat(x: tf.Tensor) -> tf.Tensor:
    return x if x.shape.rank == 1 else placement.reshape(x, [-1])


def _axis(axis: int | tf.Tensor | None) -> tf.Tensor:
    """TensorFlow keeps int32 on the host, where a GPU kernel reads the axis."""
    if axis is None or isinstance(axis, int):
        return _constant(() if axis is None else axis, tf.int32)
    return axis


def _constant(value: int | tuple[()], dtype: tf.DType) -> tf.Tensor:
    return (_eager_constant if tf.executing_eagerly() else tf.constant)(value, dtype)


@functools.lru_cache(maxsize=64)
def _eager_constant(value: int | tuple[()], dtype: tf.DType) -> tf.Tensor:
    """Making a tensor costs half as much as a small call."""
    with tf.device("CPU:0"):
        return tf.constant(value, dtype)
