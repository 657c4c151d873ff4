"""Loads the op libraries."""

from __future__ import annotations

import ctypes
import functools
from typing import Any, NamedTuple

import tensorflow as tf

from _tf_unique_build import op_library
from _tf_unique_build.tools import BuildError


class Loaded(NamedTuple):
    path: str
    ops: Any  # A Python function for each op.
    symbols: ctypes.CDLL

    def text_of(self, function: str) -> str:
        """Calls a C function that returns a string."""
        return ctypes.CFUNCTYPE(ctypes.c_char_p)((function, self.symbols))().decode()


@functools.cache
def load(library: op_library.Library) -> Loaded:
    """Loads a library, after compiling it if the cache lacks it."""
    path = str(op_library.find_or_build(library))
    try:
        return Loaded(path, tf.load_op_library(path), ctypes.CDLL(path))
    except tf.errors.OpError as error:
        raise BuildError(
            f"tf_unique cannot load {path}: {error.message}. Delete that file to "
            "have it built again, or set TF_UNIQUE_CACHE to a folder that may hold "
            "executable files. A process can load only one copy of the library."
        ) from None


MAIN = load(op_library.OPS)
