"""The native libraries of this process, and the switches that they offer."""

from __future__ import annotations

import functools
import threading

import tensorflow as tf

from tf_unique._build import op_library
from tf_unique._build.loading import Loaded, load
from tf_unique._build.tools import BuildError

MAIN = load(op_library.OPS)

_lock = threading.Lock()
_has_builtins = False
_wants_xla = False
_xla: Loaded | None = None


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


def accelerate_builtins() -> None:
    """Makes TensorFlow's own four Unique ops run on this library's kernels.

    Code that holds them, such as `tf.unique`, the `adapt` of Keras's lookup layers
    or a loaded SavedModel, then speeds up and follows this library's equality rules.

    Call it first: an op that has already run keeps its kernel. It cannot be
    undone, and a second call does nothing. XLA keeps its own kernels, unless
    `accelerate_xla` is called too.
    """
    global _has_builtins
    with _lock:
        MAIN.symbols.TfUniqueAccelerateBuiltins()
        _has_builtins = True
        _join_switches()


def accelerate_xla() -> None:
    """Makes XLA call this library's kernels, in place of much slower stock ops.

    It covers new traces, functions that were first traced outside XLA, and loaded
    SavedModels. What is traced from now on needs this library to run, unless it is
    traced inside `portable()`. It acts for the whole process, and cannot be undone.

    Unless the wheel has it, the first call on a machine compiles a second library.
    If XLA cannot use the kernels here, the reason is logged, and calls stay right.
    """
    global _wants_xla, _xla
    with _lock:
        if _wants_xla:
            return
        try:
            _xla = load(op_library.XLA)
        except BuildError as error:
            tf.get_logger().warning("%s\n%s", error, _USES_LOWERING)
        _wants_xla = True
        _join_switches()


_USES_LOWERING = "So accelerate_xla() leaves new traces on slower stock ops."


def _join_switches() -> None:
    if _has_builtins and _xla is not None:
        _xla.symbols.TfUniqueAccelerateBuiltinsInXla()


def xla_calls_kernels() -> bool:
    """Returns whether a trace for XLA may hold our ops. If not, logs why, once."""
    if not _wants_xla:
        _advise_xla()
    return _xla is not None and _serves_every_device()


@functools.cache
def _advise_xla() -> None:
    tf.get_logger().warning(
        "Under XLA, tf_unique uses stock ops, which run anywhere but are many times "
        "slower. Call tf_unique.accelerate_xla() first to use its kernels."
    )


@functools.cache
def _serves_every_device() -> bool:
    """A trace does not know where it will run."""
    assert _xla is not None
    for kind in {device.device_type for device in tf.config.list_logical_devices()}:
        if kind == "GPU":
            reason = _xla.text_of("TfUniqueWhyNoGpuInXla")
        else:
            reason = "" if kind == "CPU" else "It has kernels for CPUs and GPUs alone."
        if reason:
            message = "tf_unique cannot serve XLA on this %s. %s %s"
            tf.get_logger().warning(message, kind, reason, _USES_LOWERING)
            return False
    return True
