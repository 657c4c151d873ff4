"""Chooses between this library's ops and the lowering to stock ops."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from tf_unique import _lowering, _ops, _process
from tf_unique._call import Call, Scope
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


def run(call: Call) -> Outputs:
    """Carries out `call` by the route that applies here."""
    if not _portable_scopes and not is_in_xla():
        return _ops.run(call)
    if call.scope is Scope.ROWS:
        refuse_in_xla("unique_per_row")
    if call.x.dtype == tf.string:
        refuse_in_xla("the unique of x of dtype string")
    if not _portable_scopes and _process.xla_calls_kernels():
        return _ops.run(call)
    if call.x.dtype.is_complex:
        refuse_in_xla(f"the unique of x of dtype {call.x.dtype.name} with stock ops")
    with tf.name_scope(call.name or "unique"):
        return _lowering.run(call)
