"""Adds one of this library's ops to a graph, or executes it.

A small eager call spends most of its time around the op. So that goes straight to
TensorFlow's executor, with only the attributes that differ from their defaults.
"""

from __future__ import annotations

import inspect
import itertools
from collections.abc import Sequence
from typing import Any

import tensorflow as tf
from tensorflow.python import pywrap_tfe
from tensorflow.python.eager import context, core
from tensorflow.python.framework import ops

from tf_unique._process.libraries import MAIN


class Op:
    def __init__(self, name: str, function_name: str) -> None:
        self._type = f"TfUnique>{name}"
        self._function = getattr(MAIN.ops, f"tf_unique_{function_name}")
        self.parameters = inspect.signature(self._function).parameters

    def __call__(self, *inputs: Any, name: str | None = None, **attributes: Any) -> Any:
        """Returns the outputs, as the function that TensorFlow generates does."""
        if not tf.executing_eagerly():
            # XLA's automatic clustering must pass over the op.
            with tf.xla.experimental.jit_scope(compile_ops=False):
                return self._function(*inputs, name=name, **attributes)
        return self.execute(inputs, [*itertools.chain(*attributes.items())], name)

    def execute(
        self, inputs: Sequence[Any], attributes: Sequence[Any], name: str | None
    ) -> Any:
        """`attributes` holds a name, its value, the next name, and so on."""
        try:
            return pywrap_tfe.TFE_Py_FastPathExecute(
                context.context(), self._type, name, *inputs, *attributes
            )
        except core._NotOkStatusException as error:
            ops.raise_from_not_ok_status(error, name)
        except core._FallbackException:  # An input is not an eager tensor.
            keywords = dict(zip(attributes[::2], attributes[1::2]))
            return self._function(*inputs, name=name, **keywords)
