"""Describes this library's ops, and carries out a call with one of them."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import tensorflow as tf

from tf_unique._arguments import INEXACT_DTYPES
from tf_unique._call import Call, Layout, Scope
from tf_unique._process import MAIN
from tf_unique._results import Outputs, Unique

# How a call gives each input and attribute. Every op has those of the first table.
_COMMON: dict[str, Callable[[Call], Any]] = {
    "out_idx": lambda call: call.options.out_idx,
    "equal_nan": lambda call: call.options.equal_nan,
    "with_idx": lambda call: call.wants.idx,
    # The gradient flows to the first occurrences.
    "with_indices": lambda call: call.wants.indices or call.x.dtype in INEXACT_DTYPES,
    "with_count": lambda call: call.wants.count,
}
_OTHERS: dict[str, Callable[[Call], Any]] = {
    "axis": lambda call: _axis(call.axis),
    "fill_value": lambda call: _as_list(call.options.fill_value),
    "row_splits": lambda call: _row_splits(call.row_splits),
    "algorithm": lambda call: call.options.algorithm,
    "flatten": lambda call: call.layout is Layout.ELEMENTS,
    "ragged": lambda call: call.row_splits is not None,
    "size": lambda call: -1 if call.options.size is None else call.options.size,
    "slices": lambda call: call.layout is Layout.SLICES,
    "sorted": lambda call: call.options.sorted,
}


class Op(NamedTuple):
    """Mirrors a unique op of kernels/ops/definitions.cc."""

    name: str
    function: Callable[..., Any]
    scope: Scope
    inputs: tuple[str, ...]  # After x.
    attributes: tuple[str, ...]

    def serves(self, scope: Scope, layout: Layout, has_size: bool) -> bool:
        return (
            self.scope is scope
            and (layout is Layout.VECTOR or bool(self.inputs))
            and (not has_size or "size" in self.attributes)
        )


# A call takes the first that serves it.
OPS = [
    Op(
        "TfUnique>Unique",
        MAIN.ops.tf_unique_unique,
        Scope.ALL,
        inputs=(),
        attributes=("sorted", "algorithm"),
    ),
    Op(
        "TfUnique>UniqueV2",
        MAIN.ops.tf_unique_unique_v2,
        Scope.ALL,
        inputs=("axis", "fill_value"),
        attributes=("flatten", "sorted", "algorithm", "size"),
    ),
    Op(
        "TfUnique>UniqueConsecutive",
        MAIN.ops.tf_unique_unique_consecutive,
        Scope.NEIGHBOURS,
        inputs=("axis",),
        attributes=("flatten",),
    ),
    Op(
        "TfUnique>UniquePerRow",
        MAIN.ops.tf_unique_unique_per_row,
        Scope.ROWS,
        inputs=("row_splits",),
        attributes=("ragged", "sorted", "slices"),
    ),
]


@functools.cache
def _choose(
    scope: Scope, layout: Layout, has_size: bool
) -> tuple[Callable[..., Any], dict[str, Callable[[Call], Any]]]:
    """Returns the op's function, and how to read its arguments."""
    op = next(op for op in OPS if op.serves(scope, layout, has_size))
    own = {name: _OTHERS[name] for name in op.inputs + op.attributes}
    return op.function, {**_COMMON, **own}


def run(call: Call) -> Outputs:
    """Adds or executes the one op that serves `call`."""
    function, readers = _choose(call.scope, call.layout, call.options.size is not None)
    arguments = {name: read(call) for name, read in readers.items()}
    return Outputs(*_apply(function, call.x, name=call.name, **arguments))


# The ids of these two come from unique, so no GPU needs to wait for their check.


def reduce(
    data: tf.Tensor, idx: tf.Tensor, count: tf.Tensor, reduction: str
) -> tf.Tensor:
    function = MAIN.ops.tf_unique_reduce
    return _apply(function, data, idx, count, reduction=reduction, check_idx=False)


def positions(idx: tf.Tensor, count: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
    return _apply(MAIN.ops.tf_unique_positions, idx, count, check_idx=False)


def index_of(x: tf.Tensor, keys: tf.Tensor, out_idx: tf.DType) -> tf.Tensor:
    return _apply(MAIN.ops.tf_unique_index_of, x, keys, out_idx=out_idx)


def _apply(function: Callable[..., Any], *inputs: Any, **attributes: Any) -> Any:
    if tf.executing_eagerly():
        return function(*inputs, **attributes)
    # XLA's automatic clustering must pass over the op.
    with tf.xla.experimental.jit_scope(compile_ops=False):
        return function(*inputs, **attributes)


def run_with_defaults(x: tf.Tensor, name: str | None) -> Unique:
    """Executes the commonest call. Describing it would slow a small one by half."""
    if x.dtype in INEXACT_DTYPES:
        return Unique(*MAIN.ops.tf_unique_unique(x, with_indices=True, name=name)[:2])
    return Unique(*MAIN.ops.tf_unique_plain_unique(x, name=name))


def _as_list(value: tf.Tensor | None) -> list[tf.Tensor]:
    return [] if value is None else [value]


def _axis(axis: int | tf.Tensor | None) -> tf.Tensor:
    """TensorFlow keeps int32 on the host, where a GPU kernel reads the axis."""
    if axis is None or isinstance(axis, int):
        return _constant(() if axis is None else axis, tf.int32)
    return axis


def _row_splits(splits: tf.Tensor | None) -> tf.Tensor:
    return _constant((), tf.int64) if splits is None else splits


def _constant(value: int | tuple[()], dtype: tf.DType) -> tf.Tensor:
    return (_eager_constant if tf.executing_eagerly() else tf.constant)(value, dtype)


@functools.lru_cache(maxsize=64)
def _eager_constant(value: int | tuple[()], dtype: tf.DType) -> tf.Tensor:
    """Making a tensor costs half as much as a small call."""
    with tf.device("CPU:0"):
        return tf.constant(value, dtype)
