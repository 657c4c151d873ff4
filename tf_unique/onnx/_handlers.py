"""Tells tf2onnx which of our ops it can convert, and makes it stop at the others."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any, NoReturn

import tensorflow as tf
from tf2onnx import handler, tf_loader, tfonnx

from tf_unique._backends.custom_ops.routes import BY_DEVICE
from tf_unique.onnx import _index_of, _unique

_PREFIX = "TfUnique>"
_UNIQUE = [f"{_PREFIX}Unique", f"{_PREFIX}UniqueV2"]
_CONVERTED = [*_UNIQUE, _index_of.TYPE]
_OLDEST_OPSET = 14  # Before it, Reshape cannot make an empty dimension.
# tf2onnx would silently turn bfloat16 into float16.
_REFUSED_DTYPES = (tf.bfloat16, tf.complex64, tf.complex128)
_FUNCTIONS = {
    "UniqueConsecutive": "unique_consecutive",
    "UniquePerRow": "unique_per_row",
    "UniqueRecords": "a function on records",
    "Reduce": "unique_reduce, sum_duplicates or duplicated",
    "Positions": "unique_groups",
    "IndexOf": "index_of or isin",
    "IndexOfRecords": "index_of or isin",
}


def register() -> None:
    handler.tf_op.register_handler(_convert, 1, _CONVERTED, "", {})
    tf_loader.tf_optimize = _without_cpu_branches(tf_loader.tf_optimize)
    tfonnx.tensorflow_to_onnx = _checked(tfonnx.tensorflow_to_onnx)
    tfonnx.tensorflow_onnx_mapping = _strictly(tfonnx.tensorflow_onnx_mapping)


def _convert(graph: Any, node: Any, **_: Any) -> None:
    if graph.opset < _OLDEST_OPSET:
        raise ValueError(
            f"{node.name} needs opset {_OLDEST_OPSET} or later, but has {graph.opset}"
        )
    (_unique if node.type in _UNIQUE else _index_of).replace(graph, node)


def _without_cpu_branches(optimize: Callable[..., Any]) -> Callable[..., Any]:
    """Where a graph chooses our ops by device, keeps the composed ones alone."""

    @functools.wraps(optimize)
    def choose_and_optimize(inputs: Any, outputs: Any, graph: Any) -> Any:
        bodies = [graph.node, *(each.node_def for each in graph.library.function)]
        for node in (n for body in bodies for n in body if BY_DEVICE in n.name):
            _take_last_branch(node)
        return optimize(inputs, outputs, graph)

    return choose_and_optimize


def _take_last_branch(node: Any) -> None:
    """Freezing has lowered the choice to switches and merges, except in a loop."""
    if "branches" in node.attr:
        node.attr["f"].func.CopyFrom(node.attr["branches"].list.func[-1])
        node.op = "StatefulPartitionedCall"
        del node.input[0], node.attr["branches"], node.attr["output_shapes"]
    elif node.op == "Merge":
        node.op = "Identity"
        del node.input[0], node.attr["N"]
    elif node.op == "_SwitchN":
        node.op, node.input[1], dtype = "IdentityN", node.input[0], node.attr["T"].type
        node.attr["T"].list.type[:] = [dtype, dtype]
        del node.attr["num_outs"]
    elif node.op == "DeviceIndex":
        node.op, node.attr["dtype"].type = "Const", tf.int32.as_datatype_enum
        node.attr["value"].tensor.CopyFrom(tf.make_tensor_proto(1))
        del node.attr["device_names"]


def _checked(read_graph: Callable[..., Any]) -> Callable[..., Any]:
    """Refuses our other ops and dtypes, while they are still TensorFlow's."""

    @functools.wraps(read_graph)
    def check_and_read(graph: tf.Graph, *arguments: Any, **options: Any) -> Any:
        for op in graph.get_operations():
            kind = op.type.removeprefix(_PREFIX)
            if kind != op.type and not (op.type in _UNIQUE or _index_of.converts(op)):
                _refuse(f"{op.name} is a call of {_FUNCTIONS.get(kind, kind)}")
            if op.type in _UNIQUE and op.inputs[0].dtype in _REFUSED_DTYPES:
                _refuse(f"{op.name} has x of dtype {op.inputs[0].dtype.name}")
        return read_graph(graph, *arguments, **options)

    return check_and_read


def _strictly(map_ops: Callable[..., Any]) -> Callable[..., Any]:
    """tf2onnx only logs what it cannot convert, and writes a model that won't load.

    A graph with one of our ops gets an error instead. Other graphs are left alone.
    """

    @functools.wraps(map_ops)
    def map_strictly(graph: Any, *arguments: Any, **options: Any) -> Any:
        names = {node.type: node.name for node in graph.get_nodes()}
        mapped, unmapped, errors = map_ops(graph, *arguments, **options)
        if names.keys() & _CONVERTED and (unmapped or errors):
            lacks = [
                f"{names.get(op, op)} is a {op}, which it lacks" for op in unmapped
            ]
            _refuse("; ".join([*map(str, errors), *lacks]))
        return mapped, unmapped, errors

    return map_strictly


def _refuse(reason: str) -> NoReturn:
    raise ValueError(f"Cannot convert to ONNX: {reason}")
