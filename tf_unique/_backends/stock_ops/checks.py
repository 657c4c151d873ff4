"""Makes at run time the checks that a kernel would make."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._calls.call import Call, Layout, Scope
from tf_unique._tensors.checks import after, check


def checked_at_run_time(call: Call) -> tf.Tensor:
    """Returns `x`, after a check of each thing that tracing could not know."""
    x, checks = call.x, []
    if call.layout is Layout.VECTOR and x.shape.rank is None:
        rank = tf.rank(x)
        advice = "unique_v2 and unique_all take any rank"
        checks.append(
            check(tf.equal(rank, 1), "x must be 1-D, but has rank", rank, advice)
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
            check(tf.equal(rank, 0), "fill_value must be a scalar, but has rank", rank)
        )
    return after(checks, x)


def checked_data(data: tf.Tensor, idx: tf.Tensor) -> tf.Tensor:
    """Returns `data`, after a check of its leading dimensions."""
    if idx.shape.is_fully_defined() and data.shape.is_fully_defined():
        return data
    wanted, shape = tf.shape(idx), tf.shape(data)
    # The padding makes a `data` of too low a rank differ.
    leading = tf.concat([shape, -1 - wanted], 0)[: tf.size(wanted)]
    message = "data must have the leading dimensions of idx,"
    agree = tf.reduce_all(tf.equal(leading, wanted))
    return after([check(agree, message, wanted, "but has the shape", shape)], data)


def _check_axis(axis: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    rank, entries = tf.cast(tf.rank(x), tf.int64), tf.size(axis)
    is_in_range = tf.reduce_all((-rank <= axis) & (axis < rank))
    return check(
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
        checks = [check(rank >= 2, "x must have rank 2 or more, but has rank", rank)]
    else:
        checks = [check(tf.equal(rank, 2), "x must be 2-D, but has rank", rank)]
    if splits is not None:
        values = tf.reduce_prod(tf.shape(x, splits.dtype)[:1])
        is_valid = tf.equal(splits[0], 0) & tf.equal(splits[-1], values)
        is_valid &= tf.reduce_all(splits[:-1] <= splits[1:])
        message = "row_splits must rise from 0 to the number of values,"
        checks.append(check(is_valid, message, values, "but is", splits))
    return checks
