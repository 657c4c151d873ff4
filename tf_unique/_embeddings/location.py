"""Tells where a table lives, and so which ops may serve it."""

from __future__ import annotations

import tensorflow as tf
from tensorflow.python.eager import context


def is_remote(table: tf.Variable | tf.Tensor) -> bool:
    """Returns whether it is in another process, which may lack this library."""
    device = tf.DeviceSpec.from_string(table.device)
    own = tf.DeviceSpec.from_string(context.context().host_address_space())
    return device.job is not None and (device.job, device.task) != (own.job, own.task)


def suits_cpu_ops(table: tf.Variable | tf.Tensor) -> bool:
    is_on_cpu = tf.DeviceSpec.from_string(table.device).device_type in ("CPU", None)
    return (
        is_on_cpu and table.dtype in (tf.float32, tf.float64) and not is_remote(table)
    )
