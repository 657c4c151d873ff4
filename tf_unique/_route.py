"""Chooses between this library's ops and the lowering to stock ops."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from tf_unique import _lowering, _ops
from tf_unique._call import Call, Scope
from tf_unique._results import Outputs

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


def is_in_xla() -> bool:
    """Returns whether a function is being traced for XLA."""
    return (
        not tf.executing_eagerly()
        and tf.__internal__.get_enclosing_xla_context() is not None
    )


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
    if call.x.dtype == tf.string or call.x.dtype.is_complex:
        refuse_in_xla(f"the unique of x of dtype {call.x.dtype.name}")
    with tf.name_scope(call.name or "unique"):
        return _lowering.run(call)
