"""unique_per_row on any rank, and with a size."""

import numpy as np
import pytest
import reference
import tensorflow as tf
from drawing import for_all, tensor
from hypothesis import strategies as st
from reference import assert_same_bits
from routes import COMPILED, PORTABLE, ROUTES, UNCOMPILED

from tf_unique import unique_per_row

ROW_ROUTES = [name for name in ROUTES if name in UNCOMPILED or name not in PORTABLE]
dimensions = st.lists(st.sampled_from([2, 3, 1, 0]), max_size=2).map(tuple)


def assert_rows(actual, rows, empty, options):
    """`actual` holds y, idx and count, each with all its rows joined."""
    expected = [reference.unique_all(row, 0, **options) for row in rows]
    nothing = reference.unique_all(empty, 0, options["out_idx"])
    y, _, idx, count = map(np.concatenate, zip(nothing, *expected))
    for part, joined in zip(actual, (y, idx, count)):
        flat = part.flat_values if isinstance(part, tf.RaggedTensor) else part
        assert_same_bits(tf.reshape(flat, joined.shape), joined)
    return [len(row[0]) for row in expected]


@pytest.mark.parametrize("route", ROW_ROUTES)
def test_dense(device, route):
    def check(drawn):
        draw, dtype, options = drawn.draw, drawn.dtype, drawn.options
        front, back = (draw(st.integers(0, 4)), *draw(dimensions)), draw(dimensions)
        length = draw(st.integers(0, 14))
        shape = (*front, length, *back)
        options.update(drawn.size_and_fill())
        if route in COMPILED:
            options.setdefault("size", 3)
        axis = len(front) - len(shape) * draw(st.booleans()) * (
            "shapeless" not in route
        )
        # XLA must know the length of the rows.
        call = drawn.prepare(
            lambda x: unique_per_row(x, axis=axis, **options), unmasked=[len(front)]
        )
        for x in drawn.arrays(shape):
            y, idx, count = call(tensor(x, dtype))
            rows, empty = (
                x.reshape(np.prod(front), length, *back),
                np.empty((0, *back), x.dtype),
            )
            lengths = assert_rows((y, idx, count), rows, empty, options)
            assert idx.shape == (*front, length)
            if "size" in options:
                assert y.shape == (*front, options["size"], *back)
                assert count.shape == (*front, options["size"])
            else:
                assert y.shape.is_compatible_with([*front, None, *back])
                for part in (y, count):
                    assert_same_bits(part.nested_row_lengths()[-1], np.int64(lengths))

    for_all(route, check)


@pytest.mark.parametrize("route", UNCOMPILED)
def test_ragged(device, route):
    def check(drawn):
        draw, dtype, options = drawn.draw, drawn.dtype, drawn.options
        lengths = draw(st.lists(st.integers(0, 14), max_size=6))
        splits = np.cumsum([0, *lengths], dtype=draw(st.sampled_from(["i4", "i8"])))
        is_nested = draw(st.booleans())
        options.update(drawn.size_and_fill())
        call = drawn.prepare(unique_per_row, **options)
        for values in drawn.arrays((splits[-1], *draw(dimensions))):
            x = tf.RaggedTensor.from_row_splits(tensor(values, dtype), splits)
            if is_nested:
                outer = np.array([0, 0, len(lengths)], splits.dtype)
                x = tf.RaggedTensor.from_row_splits(x, outer)
            y, idx, count = call(x)
            rows = [values[start:end] for start, end in zip(splits, splits[1:])]
            kept = assert_rows((y, idx, count), rows, values[:0], options)
            assert_same_bits(idx.nested_row_splits, x.nested_row_splits)
            for part in (y, count):
                if is_nested:
                    assert_same_bits(part.row_splits, x.row_splits)
                    part = part.values
                if "size" in options:
                    assert part.shape[:2] == (len(lengths), options["size"])
                else:
                    assert_same_bits(part.row_lengths(), np.array(kept, splits.dtype))

    for_all(route, check)


def test_other_axes_of_a_ragged_tensor(run_or_lower):
    edges = [[[0, 0], [0, 0], [1, 2]], [[3, 3]]]
    x = tf.ragged.constant(edges, ragged_rank=1, row_splits_dtype=tf.int32)
    y = run_or_lower(unique_per_row, x, axis=-1).y
    assert y.to_list() == [[[0], [0], [1, 2]], [[3]]]
    assert y.row_splits.dtype == tf.int32

    pairs = tf.RaggedTensor.from_uniform_row_length(tf.reshape(x.values, [-1]), 2)
    uniform = tf.RaggedTensor.from_row_lengths(pairs, [3, 1])
    y = run_or_lower(unique_per_row, uniform).y
    assert y.to_list() == [[[0, 0], [1, 2]], [[3, 3]]]


@pytest.mark.parametrize("route", ["eager", "graph", "portable graph", "xla"])
def test_the_gradient_of_slices(device, route):
    def gradient(x, size):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = unique_per_row(x, axis=1, size=size).y
            loss = (y.flat_values if size is None else y) * [1.0, 2.0]
        return tape.gradient(loss, x)

    x = tf.constant([[[1.0, 1], [1, 1], [2, 2]], [[1, 1], [3, 3], [4, 4]]])
    for size, kept in [(2, [[1, 0, 1], [1, 1, 0]]), (None, [[1, 0, 1], [1, 1, 1]])]:
        if size or route != "xla":
            actual = ROUTES[route](gradient, x, size=size)
            assert_same_bits(actual, np.float32(kept)[..., None] * np.float32([1, 2]))


def test_static_shapes_with_size():
    traced = tf.function(lambda x: unique_per_row(x, axis=2, size=4))
    shapes = traced.get_concrete_function(tf.TensorSpec([7, 3, None, 2])).output_shapes
    assert [s.as_list() for s in shapes] == [[7, 3, 4, 2], [7, 3, None], [7, 3, 4]]


@pytest.mark.parametrize("axis", [0, 3, -3, -4, [1, 2], []])
def test_a_wrong_axis(axis):
    with pytest.raises(tf.errors.InvalidArgumentError, match="axis must be one axis"):
        unique_per_row(tf.ones([2, 2, 2]), axis=axis)


def test_keys_that_are_ragged_themselves():
    with pytest.raises(tf.errors.InvalidArgumentError, match="keys that are dense"):
        unique_per_row(tf.ragged.constant([[[1], []]]), axis=1)
