"""Strings between two replicas. They need a process of their own, which this starts."""

from __future__ import annotations

import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import tensorflow as tf
from harness import measure, versus, workers, workloads
from harness.measure import Setup
from harness.report import Table

import tf_unique


def run(setup: Setup) -> None:
    keys = setup.keys
    columns = ["Case", "ms", "Time over the built-in's", "Peak memory over the text"]
    table = Table("Strings between two replicas", columns)
    for label, kinds in [("all distinct", keys), ("zipf", 0)]:
        command = [sys.executable, "-m", __name__, str(keys), str(kinds)]
        output = subprocess.run(
            command, check=True, cwd=workers.FOLDER, stdout=subprocess.PIPE
        ).stdout
        table.add(f"{keys:,} strings of 40 bytes, {label}", *map(float, output.split()))


def _memory(field: str) -> int:
    found = re.search(rf"{field}:\s*(\d+) kB", Path("/proc/self/status").read_text())
    assert found
    return 1024 * int(found[1])


def _measure(keys: int, kinds: int) -> None:
    tf.config.set_visible_devices([], "GPU")
    cpu = tf.config.list_physical_devices("CPU")[0]
    tf.config.set_logical_device_configuration(
        cpu, [tf.config.LogicalDeviceConfiguration()] * 2
    )
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    random = np.random.default_rng(0)
    numbers = random.permutation(keys) if kinds else workloads.zipf(random, keys, keys)
    joined = tf.constant(workloads.strings(b"%040d", numbers))
    halves = strategy.experimental_distribute_values_from_function(
        lambda replica: tf.split(joined, 2)[replica.replica_id_in_sync_group]
    )
    step = tf.function(lambda x: strategy.run(tf_unique.unique_across_replicas, [x]))
    step.get_concrete_function(halves)

    Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
    before = _memory("VmRSS")
    y = strategy.experimental_local_results(step(halves).y)[0]
    peak = _memory("VmHWM") - before
    versus.check([y], tf.unique(joined))
    ours, builtin = measure.race(
        ours=lambda: step(halves), builtin=lambda: tf.unique_with_counts(joined)
    ).values()
    print(1e3 * ours, ours / builtin, peak / (40 * keys))


if __name__ == "__main__":
    _measure(*map(int, sys.argv[1:]))
