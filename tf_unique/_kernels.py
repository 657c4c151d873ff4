"""Carries out a call with this library's ops."""

from __future__ import annotations

import functools

import tensorflow as tf

from tf_unique._arguments import INEXACT_DTYPES
from tf_unique._call import Call, Keys
from tf_unique._library import ops
from tf_unique._results import Outputs, Unique


def run(call: Call, name: str | None) -> Outputs:
    """Adds or executes the one op that serves `call`."""
    x, options = call.x, call.options
    attributes = {
        "out_idx": options.out_idx,
        "equal_nan": options.equal_nan,
        "with_idx": call.with_idx,
        # The gradient flows to the first occurrences.
        "with_indices": call.with_indices or x.dtype in INEXACT_DTYPES,
        "with_count": call.with_count,
        "name": name,
    }
    if not call.consecutive:
        attributes["sorted"] = options.sorted
    if call.keys is Keys.ROWS:
        op = ops.tf_unique_unique_per_row
        inputs = [_or_empty(call.row_splits)]
        attributes["ragged"] = call.row_splits is not None
    elif call.consecutive:
        op = ops.tf_unique_unique_consecutive
        inputs = [_or_empty(call.axis)]
        attributes["flatten"] = call.keys is Keys.ELEMENTS
    elif call.keys is Keys.VECTOR and options.size is None:
        op = ops.tf_unique_unique
        inputs = []
        attributes["algorithm"] = options.algorithm
    else:
        op = ops.tf_unique_unique_v2
        fill_value = [] if options.fill_value is None else [options.fill_value]
        inputs = [_or_empty(call.axis), fill_value]
        attributes["algorithm"] = options.algorithm
        attributes["flatten"] = call.keys is Keys.ELEMENTS
        attributes["size"] = -1 if options.size is None else options.size
    if tf.executing_eagerly():
        return Outputs(*op(x, *inputs, **attributes))
    # XLA's automatic clustering must pass over the op.
    with tf.xla.experimental.jit_scope(compile_ops=False):
        return Outputs(*op(x, *inputs, **attributes))


def run_with_defaults(x: tf.Tensor, name: str | None) -> Unique:
    """Executes the commonest call. Describing it would slow a small one by half."""
    outputs = ops.tf_unique_unique(x, with_indices=x.dtype in INEXACT_DTYPES, name=name)
    return Unique(outputs[0], outputs[1])


def _or_empty(value: int | tf.Tensor | None) -> int | tf.Tensor:
    if value is not None:
        return value
    return _eager_empty() if tf.executing_eagerly() else tf.constant([], tf.int64)


@functools.cache
def _eager_empty() -> tf.Tensor:
    """Making this tensor costs half as much as a small call."""
    with tf.device("CPU:0"):
        return tf.constant([], tf.int64)
