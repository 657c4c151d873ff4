"""Reads the memory that a call takes from TensorFlow's trace of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from workloads import Array


def scratch_bytes(function: Callable[[tf.Tensor], Any], x: Array, device: str) -> int:
    """Returns the peak memory, apart from outputs, that the op reports."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), tf.device(device):
        placeholder = v1.placeholder(tf.as_dtype(x.dtype), x.shape)
        outputs = function(placeholder)
        report = v1.RunMetadata()
        with v1.Session(config=v1.ConfigProto(allow_soft_placement=True)) as session:
            options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE)
            session.run(outputs, {placeholder: x}, options, report)
    return max(
        node.memory_stats.temp_memory_size
        for device_stats in report.step_stats.dev_stats
        for node in device_stats.node_stats
        if "TfUnique>" in node.timeline_label
    )
