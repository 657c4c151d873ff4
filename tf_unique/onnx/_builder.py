"""Adds ONNX ops to a tf2onnx graph. A tensor is known by its name."""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import TensorProto, numpy_helper
from tf2onnx import utils


class Builder:
    def __init__(self, graph: Any, scope: str) -> None:
        self._graph, self._scope = graph, scope

    def __call__(self, op: str, *inputs: str | list[int], **attributes: Any) -> str:
        """Returns the op's output. A list stands for a constant of int64."""
        names = [
            each if isinstance(each, str) else self.constant(np.array(each, np.int64))
            for each in inputs
        ]
        node = self._graph.make_node(op, names, attributes, op_name_scope=self._scope)
        return node.output[0]

    def take_place_of(self, node: Any, outputs: list[str]) -> None:
        for old, new in zip(node.output, outputs):
            self._graph.copy_dtype(old, new)
            self._graph.copy_shape(old, new)
            self._graph.replace_all_inputs(old, new)
        self._graph.remove_node(node.name)

    def constant(self, value: Any) -> str:
        name = utils.make_name(f"{self._scope}_constant")
        array = np.asarray(value)
        return self._graph.make_const(name, array, raw=array.dtype != object).output[0]

    def unique(self, x: str, sorted: bool, **attributes: Any) -> list[str]:
        """Returns the values, the first indices, the inverse and the counts."""
        return self._graph.make_node(
            "Unique",
            [x],
            {"sorted": int(sorted), **attributes},
            output_count=4,
            op_name_scope=self._scope,
        ).output

    def int64(self, x: str) -> str:
        return self("Cast", x, to=TensorProto.INT64)

    def reshape(self, x: str, shape: str) -> str:
        return self("Reshape", x, shape, allowzero=1)

    def zeros(self, shape: str) -> str:
        zero = numpy_helper.from_array(np.zeros(1, np.int64))
        return self("ConstantOfShape", shape, value=zero)

    def length(self, x: str, axis: int = 0) -> str:
        """Returns a vector of one element."""
        return self("Gather", self("Shape", x), [axis])

    def positions(self, x: str) -> str:
        """Returns 0, 1 and so on, for the first dimension."""
        zero, one = (self.constant(np.int64(number)) for number in (0, 1))
        return self("Range", zero, self("Squeeze", self.length(x)), one)
