"""Holds the lowering to the kernels' errors and static shapes."""

from __future__ import annotations

import contextlib
import functools
import re
from collections.abc import Iterator
from typing import Any

import tensorflow as tf

from tf_unique import _arguments, _ops
from tf_unique._call import Call, Layout, Scope


def static_shapes(call: Call) -> list[tf.TensorShape | None]:
    """Returns the shapes that the op would have, or raises its error.

    The op is added to a throwaway graph, so its shape function does the work.
    """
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
        y, idx, indices, count, y_splits = _ops.run(stand_in)
    return [
        y.shape,
        idx.shape if call.wants.idx else None,
        indices.shape if call.wants.indices else None,
        count.shape if call.wants.count else None,
        None if y_splits is None else y_splits.shape,
    ]


def checked_at_run_time(call: Call) -> tf.Tensor:
    """Returns `x`, after a check of each thing that tracing could not know."""
    x, checks = call.x, []
    if call.layout is Layout.VECTOR and x.shape.rank is None:
        rank = tf.rank(x)
        advice = "unique_v2 and unique_all take any rank"
        checks.append(
            _check(tf.equal(rank, 1), "x must be 1-D, but has rank", rank, advice)
        )
    if call.axis is not None and (
        x.shape.rank is None or tf.get_static_value(call.axis) is None
    ):
        checks.append(_check_axis(tf.cast(call.axis, tf.int64), x))
    if call.scope is Scope.ROWS:
        checks += _check_rows(x, call.row_splits, call.layout is Layout.SLICES)
    fill_value = call.options.fill_value
    if fill_value is not None and fill_value.shape.rank is None:
        rank = tf.rank(fill_value)
        checks.append(
            _check(tf.equal(rank, 0), "fill_value must be a scalar, but has rank", rank)
        )
    return _after(checks, x)


def reduced_shape(
    data: tf.Tensor, idx: tf.Tensor, count: tf.Tensor, reduction: str
) -> tf.TensorShape:
    """As `static_shapes`, for a reduction."""
    with _throwaway_graph():
        data, idx, count = map(_placeholder, [data, idx, count])
        return _ops.reduce(data, idx, count, reduction).shape


def checked_data(data: tf.Tensor, idx: tf.Tensor) -> tf.Tensor:
    """Returns `data`, after a check of its leading dimensions."""
    if idx.shape.is_fully_defined() and data.shape.is_fully_defined():
        return data
    wanted, shape = tf.shape(idx), tf.shape(data)
    # The padding makes a `data` of too low a rank differ.
    leading = tf.concat([shape, -1 - wanted], 0)[: tf.size(wanted)]
    takes = "data must have the leading dimensions of idx,"
    agree = tf.reduce_all(tf.equal(leading, wanted))
    return _after([_check(agree, takes, wanted, "but has the shape", shape)], data)


def checked_rows(
    values: tf.Tensor, splits: tf.Tensor, wanted: tf.Tensor, takes: str
) -> tf.Tensor:
    """Returns `values`, after a check that their row splits are the `wanted` ones."""
    splits, wanted = tf.cast(splits, tf.int64), tf.cast(wanted, tf.int64)
    # Joined in both orders, they have one length even if they differ in theirs.
    same = tf.equal(tf.concat([splits, wanted], 0), tf.concat([wanted, splits], 0))
    agree = tf.reduce_all(same) & tf.equal(tf.size(splits), tf.size(wanted))
    message = (f"{takes}, with the row splits", wanted, "but has", splits)
    return _after([_check(agree, *message)], values)


@contextlib.contextmanager
def _throwaway_graph() -> Iterator[None]:
    try:
        with tf.Graph().as_default():
            yield
    except ValueError as error:
        raise _arguments.shape_error(str(error)) from None


def _after(checks: list[tf.Tensor], x: tf.Tensor) -> tf.Tensor:
    if not checks:
        return x
    # No converter can tell that this is x, and so drop the checks.
    return tf.gather(tf.expand_dims(x, 0), functools.reduce(tf.add, checks))


def _placeholder(value: Any) -> Any:
    if not tf.is_tensor(value):
        return value
    return tf.compat.v1.placeholder(value.dtype, value.shape)


def _check(condition: tf.Tensor, *message: Any) -> tf.Tensor:
    """Returns an int32 0, or fails.

    XLA and TFLite drop the assertion. XLA then fails on the reshape, and TFLite on
    the gather.
    """
    name = re.sub(r"\W+", "_", message[0].partition(",")[0])
    with tf.control_dependencies(
        [tf.raw_ops.Assert(condition=condition, data=message)]
    ):
        one = tf.cast(condition, tf.int32)
        return tf.gather([0], tf.reduce_sum(tf.reshape(1 - one, [one], name=name)))


def _check_axis(axis: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    rank, entries = tf.cast(tf.rank(x), tf.int64), tf.size(axis)
    is_in_range = tf.reduce_all((-rank <= axis) & (axis < rank))
    return _check(
        is_in_range
        & (tf.rank(axis) <= 1)
        & (tf.equal(entries, 1) | tf.equal(entries, 0) & tf.equal(rank, 1)),
        *("axis must be one axis of x, or empty for a 1-D x, but is", axis),
        *("for x of rank", rank),
    )


def _check_rows(
    x: tf.Tensor, splits: tf.Tensor | None, has_slices: bool
) -> list[tf.Tensor]:
    rank = tf.rank(x) + int(splits is not None)
    if has_slices:
        checks = [_check(rank >= 2, "x must have rank 2 or more, but has rank", rank)]
    else:
        checks = [_check(tf.equal(rank, 2), "x must be 2-D, but has rank", rank)]
    if splits is not None:
        values = tf.reduce_prod(tf.shape(x, splits.dtype)[:1])
        is_valid = tf.equal(splits[0], 0) & tf.equal(splits[-1], values)
        is_valid &= tf.reduce_all(splits[:-1] <= splits[1:])
        takes = "row_splits must rise from 0 to the number of values,"
        checks.append(_check(is_valid, takes, values, "but is", splits))
    return checks
