"""Rebuilds a lookup of strings as one of ONNX's Unique over both sides."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique.onnx._builder import Builder

TYPE = "TfUnique>IndexOfRecords"


def converts(op: tf.Operation) -> bool:
    if op.type != TYPE or len(op.inputs) != 2:
        return False
    return all(x.dtype == tf.string and x.shape.rank == 1 for x in op.inputs)


def replace(graph: Any, node: Any) -> None:
    (x, keys), op = node.input, Builder(graph, node.name)
    _, first, idx, _ = op.unique(op("Concat", keys, x, axis=0), sorted=False)
    known = op.length(keys)
    places = op("Gather", first, op("Slice", idx, known, op.length(idx)))
    places = op("Where", op("Less", places, known), places, [-1])
    op.take_place_of(node, [op("Cast", places, to=node.get_attr_value("out_idx"))])
