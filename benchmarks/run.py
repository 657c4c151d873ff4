"""Checks results, and prints ratios of speed and memory as Markdown tables."""

from __future__ import annotations

import importlib
import importlib.metadata
import os
import pkgutil
import re
from pathlib import Path

import suites
import tensorflow as tf
from absl import app, flags
from harness import measure

import tf_unique

_DEVICE = flags.DEFINE_enum("device", "CPU", ["CPU", "GPU"], "Where to run.")
_KEYS = flags.DEFINE_integer(
    "keys", None, "The middle size: by default 1e6 on a CPU, and 1e7 on a GPU.", 1000
)
_ROUNDS = flags.DEFINE_integer("rounds", None, "The most turns of a race.", 1)
_PLOT = flags.DEFINE_string("plot", None, "The image that `sizes` draws.")


def _describe_machine(device: str) -> None:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    print(f"{model[1] if model else 'CPU'}, {len(os.sched_getaffinity(0))} cores")
    if device == "GPU":
        gpu = tf.config.list_physical_devices("GPU")[0]
        print(tf.config.experimental.get_device_details(gpu).get("device_name"))
    versions = [f"tensorflow {tf.__version__}"]
    for package in (
        "numpy",
        "pandas",
        "pyarrow",
        "torch",
        "fastremap",
        "polars",
        "duckdb",
    ):
        try:
            versions.append(f"{package} {importlib.metadata.version(package)}")
        except importlib.metadata.PackageNotFoundError:
            versions.append(f"no {package}")
    print(", ".join(versions))


def main(arguments: list[str]) -> None:
    device, measure.round_limit = _DEVICE.value, _ROUNDS.value
    if device == "CPU":
        tf.config.set_visible_devices([], "GPU")
    elif reason := tf_unique.why_no_gpu():
        raise app.UsageError(reason)
    for gpu in tf.config.get_visible_devices("GPU"):
        tf.config.experimental.set_memory_growth(gpu, True)  # The peers need room.
    keys = _KEYS.value or (10**6 if device == "CPU" else 10**7)
    if keys % 100:
        raise app.UsageError(f"--keys must be a multiple of 100, but is {keys}")
    modules = {
        name: importlib.import_module(f"suites.{name}")
        for _, name, _ in pkgutil.iter_modules(suites.__path__)
    }
    names = [
        n for n in modules if device == "CPU" or hasattr(modules[n], "RUNS_ON_GPU")
    ]
    if unknown := set(arguments[1:]) - set(names):
        raise app.UsageError(f"No suite {min(unknown)!r}. There are: {' '.join(names)}")
    _describe_machine(device)
    for name in arguments[1:] or names:
        modules[name].run(measure.Setup(keys, device, _PLOT.value))


if __name__ == "__main__":
    app.run(main)
