"""Loads the library that lets XLA call the kernels, and knows whether XLA may."""

from __future__ import annotations

import contextlib
import functools
import threading

import tensorflow as tf

from _tf_unique_build import op_library
from _tf_unique_build.tools import BuildError
from tf_unique._process.libraries import Loaded, load

_USES_STOCK_OPS = "Under XLA, tf_unique uses stock ops, which are many times slower."

_lock = threading.RLock()
_library: Loaded | None = None
_serves_gpus = _serves_builtins = False


def is_in_xla() -> bool:
    """Returns whether a function is being traced for XLA."""
    return (
        not tf.executing_eagerly()
        and tf.__internal__.get_enclosing_xla_context() is not None
    )


def load_if_built() -> None:
    """Serves traces that were made outside XLA. A failure is reported on first use."""
    with contextlib.suppress(BuildError):
        if op_library.find(op_library.XLA):
            _load()


def serve_gpus() -> None:
    global _serves_gpus
    _serves_gpus = True
    _load_or_warn()
    _apply_switches()


def serve_builtins() -> None:
    global _serves_builtins
    _serves_builtins = True
    _apply_switches()


def has_kernels() -> bool:
    """Returns whether a trace for XLA may hold our ops. If not, logs why, once."""
    return _serves_every_device(_serves_gpus)


@functools.cache
def _serves_every_device(serves_gpus: bool) -> bool:
    """A trace does not know where it will run."""
    kinds = {device.device_type for device in tf.config.list_logical_devices()}
    others = kinds - {"CPU"}
    if others - {"GPU"}:
        reason = "Its kernels are for CPUs and GPUs alone."
    elif others and not serves_gpus:
        reason = "To use its kernels on a GPU, call tf_unique.accelerate_xla() first."
    elif not _load_or_warn():
        return False
    else:
        reason = load(op_library.XLA).text_of("TfUniqueWhyNoGpuInXla") if others else ""
    if reason:
        tf.get_logger().warning("%s %s", _USES_STOCK_OPS, reason)
    return not reason


@functools.cache
def _load_or_warn() -> bool:
    try:
        _load()
    except BuildError as error:
        tf.get_logger().warning("%s\n%s", error, _USES_STOCK_OPS)
    return _library is not None


def _load() -> None:
    global _library
    with _lock:
        _library = load(op_library.XLA)
        _apply_switches()


def _apply_switches() -> None:
    with _lock:
        if _library is not None:
            _library.symbols.TfUniqueServeGpusInXla(_serves_gpus)
            if _serves_builtins:
                _library.symbols.TfUniqueAccelerateBuiltinsInXla()
