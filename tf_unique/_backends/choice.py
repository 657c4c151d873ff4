"""Chooses the backend: this library's ops or stock ones, under XLA or outside it."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.ops import EagerTensor

from tf_unique._backends.custom_ops import gradients
from tf_unique._backends.custom_ops.ops import plan_with_defaults
from tf_unique._backends.custom_ops.routes import RoutedOps
from tf_unique._backends.portable import StockOps
from tf_unique._backends.xla import gradients as padded_gradients
from tf_unique._backends.xla.backends import XlaCustomOps, XlaStockOps, refusal
from tf_unique._calls.arguments import INEXACT_DTYPES
from tf_unique._calls.call import Call, Wants
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs
from tf_unique._compose.backend import Backend
from tf_unique._process import xla
from tf_unique._process.tracing import portable_scopes

_ROUTED_OPS = RoutedOps()


def backend() -> Backend:
    if not xla.is_in_xla():
        return StockOps() if portable_scopes else _ROUTED_OPS
    return (
        XlaCustomOps() if not portable_scopes and xla.has_kernels() else XlaStockOps()
    )


def run(call: Call) -> Outputs:
    return backend().run(call)


def check_and_run(
    check: Callable[..., Call],
    x: Any,
    axis: Any,
    options: Options,
    wants: Wants,
    name: str | None,
) -> Any:
    """Returns the `Outputs` of `check(x, axis, ...)`, with `idx` in the form of `x`."""
    if (
        type(x) is EagerTensor
        and axis is None
        and x._rank() == 1
        and options.are_defaults()
        and not portable_scopes
        and tf.executing_eagerly()
    ):  # The most common call, which the general checks would slow by a third.
        op, attributes = plan_with_defaults(x._datatype_enum(), wants)
        return op.execute((x,), attributes, name)
    call = check(x, axis, options, wants, name)
    outputs = run(call)
    if call.ragged_x is None or not wants.idx:
        return outputs
    return outputs._replace(idx=call.in_form_of_x(outputs.idx))


def require_uncompiled(what: str) -> None:
    if xla.is_in_xla():
        raise refusal(what)


def require_kernels(what: str) -> None:
    """For what neither XLA nor a stock op can do."""
    require_uncompiled(what)
    if portable_scopes:
        raise ValueError(
            f"portable() has no stock op for {what}. Make this call outside it. "
            "Inside, a Vocabulary has index_of, keys_of and size."
        )


def register_gradients() -> None:
    """Does nothing if an earlier import has registered them."""

    def of_x(op: tf.Operation, y_gradient: Any, *_: Any) -> list[Any]:
        gradient = None
        if y_gradient is not None and op.inputs[0].dtype in INEXACT_DTYPES:
            module = padded_gradients if xla.is_in_xla() else gradients
            find = module.of_data if op.type == "TfUnique>Reduce" else module.of_keys
            gradient = find(op, tf.convert_to_tensor(y_gradient))
        return [gradient] + [None] * (len(op.inputs) - 1)

    functions = {
        **dict.fromkeys(gradients.WITH_GRADIENT, of_x),
        **dict.fromkeys(gradients.WITHOUT_GRADIENT),
        "UniqueRecords": gradients.of_columns,
    }
    for name, function in functions.items():
        with contextlib.suppress(KeyError):
            tf.RegisterGradient(f"TfUnique>{name}")(function)
