"""The switches that act on the whole process, and what it has loaded."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

import tensorflow as tf

from _tf_unique_build import op_library
from tf_unique._process import xla as xla_library
from tf_unique._process.libraries import MAIN
from tf_unique._process.tracing import portable_scopes


def library_path(*, xla: bool = False) -> str:
    """Returns the file that a host process gives to `tf.load_op_library`.

    It works with the installed version of TensorFlow only. With `xla`, it is the
    second file, whose loading does what `accelerate_xla` does.

    >>> tf_unique.library_path().endswith(".so")
    True
    """
    return str(op_library.find_or_build(op_library.XLA)) if xla else MAIN.path


def why_no_gpu() -> str | None:
    """Returns why the ops run on the CPU alone, or `None` if they can use a GPU."""
    if reason := MAIN.text_of("TfUniqueWhyNoGpu"):
        return reason
    if not tf.config.list_physical_devices("GPU"):
        return "TensorFlow finds no GPU. Install tensorflow[and-cuda]."
    return None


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
    portable_scopes.append(None)
    try:
        yield
    finally:
        portable_scopes.pop()


def accelerate_builtins() -> None:
    """Makes TensorFlow's own four Unique ops run on this library's kernels.

    Code that holds them, such as `tf.unique`, the `adapt` of Keras's lookup layers
    or a loaded SavedModel, then speeds up and follows this library's equality rules.

    Call it first: an op that has already run keeps its kernel. It cannot be
    undone, and a second call does nothing. It also acts under XLA, once that
    calls this library's kernels.
    """
    MAIN.symbols.TfUniqueAccelerateBuiltins()
    xla_library.serve_builtins()


def accelerate_xla() -> None:
    """Makes XLA call this library's kernels on a GPU, in place of slower stock ops.

    A process with only CPUs does so without this call. It covers new traces, functions
    that were first traced outside XLA, and loaded SavedModels. It acts for the whole
    process, and cannot be undone.

    Unless the wheel has it, the first call on a machine compiles a second library.
    If XLA cannot use the kernels here, the reason is logged, and calls stay right.
    """
    xla_library.serve_gpus()
