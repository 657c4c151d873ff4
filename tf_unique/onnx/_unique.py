"""Rebuilds one of our Unique ops around ONNX's.

ONNX Runtime's Unique lacks most dtypes, and merges NaN with other values. So it gets
int64 codes that compare as the keys do, and `y` is gathered from `x`.
"""

from __future__ import annotations

from typing import Any

import numpy as np
from onnx import TensorProto, helper

from tf_unique.onnx._builder import Builder

_FLOATS = (TensorProto.FLOAT16, TensorProto.FLOAT, TensorProto.DOUBLE)


def replace(graph: Any, node: Any) -> None:
    """Puts ONNX ops with the same outputs in the place of `node`."""
    x, option = node.input[0], node.get_attr_value
    dtype, axis = graph.get_dtype(x), _constant_axis(node)
    op = Builder(graph, node.name)
    shape = op("Shape", x)
    if axis is None:
        # Without `flatten`, this fails at run time unless x is a vector.
        length = op("Size", x) if option("flatten") else shape
        x = op.reshape(x, op("Reshape", length, [1]))

    codes = _encode(op, x, dtype, axis, option("equal_nan"), option("sorted"))
    by_rows = {} if axis is None else {"axis": 0}
    _, indices, idx, count = op.unique(codes, option("sorted"), **by_rows)
    if axis is None:
        idx, axis = op.reshape(idx, shape), 0

    size = option("size", -1)
    if size >= 0:
        indices, count = (op("Slice", each, [0], [size]) for each in (indices, count))
    if dtype == TensorProto.STRING:
        y = _gather_strings(op, x, indices, axis)
    else:
        y = op("Gather", x, indices, axis=axis)
    if size >= 0:
        missing = op("Sub", [size], op.length(indices))
        fill = node.input[2] if len(node.input) > 2 else _zero(op, dtype)
        y = op("Concat", y, _filled(op, y, axis, missing, fill), axis=axis)
        indices, count = (
            op("Concat", each, op.zeros(missing), axis=0) for each in (indices, count)
        )

    numbers = [op("Cast", each, to=option("out_idx")) for each in (idx, indices, count)]
    op.take_place_of(node, [y, *numbers])


def _constant_axis(node: Any) -> int | None:
    if len(node.input) == 1:
        return None
    if not node.inputs[1].is_const():
        raise ValueError(f"{node.name} has an axis that is not a constant")
    axis = node.inputs[1].get_tensor_value(as_list=False)
    return int(axis.item()) if axis.size else None


def _encode(
    op: Builder, x: str, dtype: int, axis: int | None, equal_nan: bool, sorted: bool
) -> str:
    """Returns a vector of codes, or for slices a matrix with a row for each."""
    keys = x if axis is None else _as_rows(op, x, axis)
    is_nan = None
    if dtype in _FLOATS:
        codes, is_nan = _encode_floats(op, keys, sorted)
    elif dtype == TensorProto.STRING:
        codes = _ranks(op, keys, sorted)
    elif dtype == TensorProto.UINT64:  # The sum wraps around, and so keeps the order.
        codes = op("Add", op.int64(keys), [-(2**63)])
    else:
        codes = op.int64(keys)

    # Positions separate the keys with NaNs, and order their ties.
    if axis is None:
        if is_nan is None or equal_nan:
            return codes
        return op("Add", codes, op("Mul", op.int64(is_nan), op.positions(keys)))
    # A last column is there in any case, as Unique fails on rows with none.
    last = op("Unsqueeze", op.zeros(op.length(keys)), [1])
    if is_nan is not None and not equal_nan:
        nans = op("ReduceSum", op("Concat", op.int64(is_nan), last, axis=1), [1])
        positions = op("Unsqueeze", op.positions(keys), [1])
        last = op("Where", op("Greater", nans, [0]), positions, last)
    return op("Concat", codes, last, axis=1)


def _as_rows(op: Builder, x: str, axis: int) -> str:
    """Needs no rank."""
    before = op.length(op("Flatten", x, axis=axis))
    after = [1] if axis == -1 else op.length(op("Flatten", x, axis=axis + 1), 1)
    cube = op.reshape(x, op("Concat", before, op.length(x, axis), after, axis=0))
    return op("Flatten", op("Transpose", cube, perm=[1, 0, 2]), axis=1)


def _encode_floats(op: Builder, keys: str, sorted: bool) -> tuple[str, str]:
    """Returns the codes, in which NaN comes last, and where it is."""
    numbers = op("Cast", keys, to=TensorProto.DOUBLE)
    is_nan = op("IsNaN", numbers)
    ranks = _ranks(op, op("Where", is_nan, op.constant(0.0), numbers), sorted)
    return op("Where", is_nan, op("Size", keys), ranks), is_nan


def _ranks(op: Builder, keys: str, sorted: bool) -> str:
    return op.reshape(op.unique(keys, sorted)[2], op("Shape", keys))


def _gather_strings(op: Builder, x: str, indices: str, axis: int) -> str:
    """ONNX Runtime's Gather copies only the first string of a slice."""
    flat = op("Reshape", x, [-1])
    places = op.reshape(op.positions(flat), op("Shape", x))
    return op("Gather", flat, op("Gather", places, indices, axis=axis))


def _zero(op: Builder, dtype: int) -> str:
    if dtype == TensorProto.STRING:
        return op.constant(np.array("", object))
    return op.constant(np.zeros([], helper.tensor_dtype_to_np_dtype(dtype)))


def _filled(op: Builder, y: str, axis: int, length: str, fill: str) -> str:
    """Returns `length` slices like those of `y`. Only Gather takes every dtype."""
    shape = op("ScatterElements", op("Shape", y), [axis], length)
    return op("Gather", op("Unsqueeze", fill, [0]), op.zeros(shape))
