"""Chooses between this library's ops and the lowering to stock ops."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from tf_unique import _lowering, _ops, _process
from tf_unique._call import Call
from tf_unique._results import Outputs
from tf_unique._tracing import is_in_xla

# One entry for each open portable(), on any thread.
_portable_scopes: list[None] = []


@contextlib.contextmanager
def portable() -> Iterator[None]:
    """Makes the calls inside it use stock TensorFlow ops alone.

    A model that is built inside it loads and runs without this package. The
    results are the same, and come more slowly.

    It acts when a function is traced, for the whole process, and nests.
    TensorFlow reuses earlier traces, so create the model inside it too, and
    check the export with `custom_ops_in`.

    >>> with tf_unique.portable():
    ...     traced = tf.function(tf_unique.unique).get_concrete_function(
    ...         tf.TensorSpec([None], tf.int64))
    >>> any("TfUnique" in op.type for op in traced.graph.get_operations())
    False
    """
    _portable_scopes.append(None)
    try:
        yield
    finally:
        _portable_scopes.pop()


def is_eager_on_kernels() -> bool:
    """Returns whether a call would execute one of this library's ops at once."""
    return not _portable_scopes and tf.executing_eagerly()


def refuse_in_xla(what: str) -> None:
    """Raises `ValueError` under XLA."""
    if is_in_xla():
        raise ValueError(
            f"XLA cannot compile {what}. Make this call outside the function "
            "with jit_compile=True, or set jit_compile=False."
        )


def uses_kernels(name: str, dtype: tf.DType) -> bool:
    """Also refuses what XLA cannot do with the argument `name`."""
    if not is_in_xla():
        return not _portable_scopes
    if dtype == tf.string:
        refuse_in_xla(f"a call with {name} of dtype string")
    return xla_calls_kernels()


def xla_calls_kernels() -> bool:
    """Returns whether a trace for XLA would hold this library's ops."""
    return not _portable_scopes and _process.xla_calls_kernels()


def run(call: Call) -> Outputs:
    """Carries out `call` by the route that applies here."""
    if uses_kernels("x", call.x.dtype):
        outputs = _ops.run(call)
    else:
        if call.x.dtype.is_complex:
            refuse_in_xla(
                f"the unique of x of dtype {call.x.dtype.name} with stock ops"
            )
        with tf.name_scope(call.name or "unique"):
            outputs = _lowering.run(call)
    if call.ragged_x is None or not call.wants.idx:
        return outputs
    return outputs._replace(idx=call.in_form_of_x(outputs.idx))


def reduce(
    data: tf.Tensor, idx: tf.Tensor, count: tf.Tensor, reduction: str
) -> tf.Tensor:
    """Reduces over the groups of a call. Keys whose group was cut are left out."""
    route = _ops if uses_kernels("data", data.dtype) else _lowering
    return route.reduce(data, idx, count, reduction)


def positions(idx: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
    """Lists the members of the groups of a call."""
    values, splits = (_lowering if _portable_scopes else _ops).positions(idx, count)
    return tf.RaggedTensor.from_row_splits(values, splits, validate=False)
