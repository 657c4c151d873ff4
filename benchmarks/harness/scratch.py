"""Reads the memory that a call takes from TensorFlow's trace of it."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from harness.workloads import Array


def scratch_bytes(function: Callable[..., Any], device: str, *inputs: Array) -> int:
    """Returns the peak memory, apart from outputs, that any of our ops reports."""
    v1 = tf.compat.v1
    with tf.Graph().as_default(), tf.device(device):
        placeholders = tuple(v1.placeholder(x.dtype, x.shape) for x in inputs)
        outputs = function(*placeholders)
        report = v1.RunMetadata()
        with v1.Session(config=v1.ConfigProto(allow_soft_placement=True)) as session:
            options = v1.RunOptions(trace_level=v1.RunOptions.SOFTWARE_TRACE)
            session.run(outputs, {placeholders: inputs}, options, report)
    return max(
        node.memory_stats.temp_memory_size
        for device_stats in report.step_stats.dev_stats
        for node in device_stats.node_stats
        if "TfUnique>" in node.timeline_label
    )
