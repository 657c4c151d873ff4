"""Loads the op library, and reaches what it offers besides ops."""

from __future__ import annotations

import ctypes

import tensorflow as tf

from tf_unique._build import op_library
from tf_unique._build.tools import BuildError

_PATH = str(op_library.find_or_build())
try:
    library = tf.load_op_library(_PATH)
except tf.errors.OpError as error:
    raise BuildError(
        f"tf_unique cannot load {_PATH}: {error.message}. Delete that file to "
        "have it built again, or set TF_UNIQUE_CACHE to a folder that may hold "
        "executable files. A process can load only one copy of the library."
    ) from None
_symbols = ctypes.CDLL(_PATH)
_symbols.TfUniqueWhyNoGpu.restype = ctypes.c_char_p


def library_path() -> str:
    """Returns the file that a host process gives to `tf.load_op_library`.

    It works with the installed version of TensorFlow only.

    >>> tf_unique.library_path().endswith(".so")
    True
    """
    return _PATH


def why_no_gpu() -> str | None:
    """Returns why the ops run on the CPU alone, or `None` if they can use a GPU."""
    if reason := _symbols.TfUniqueWhyNoGpu():
        return reason.decode()
    if not tf.config.list_physical_devices("GPU"):
        return "TensorFlow finds no GPU. Install tensorflow[and-cuda]."
    return None


def accelerate_builtins() -> None:
    """Makes TensorFlow's own four Unique ops run on this library's kernels.

    `tf.unique`, sparse embedding lookups, `tf.data` and loaded SavedModels then
    speed up unchanged, and follow this library's equality rules.

    Call it first: an op that has already run keeps its kernel. It cannot be
    undone, and a second call does nothing. XLA keeps its own kernels.
    """
    _symbols.TfUniqueAccelerateBuiltins()
