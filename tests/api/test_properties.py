"""Every route gives the reference's bits, for any dtype, shape and option."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import for_all, tensor
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_same_bits
from routes import MASKED, ROUTES, UNCOMPILED

import tf_unique


@pytest.mark.parametrize("route", ROUTES)
def test_unique_all(device, route):
    def check(drawn):
        shape, axis = drawn.shape_and_axis()
        options = {**drawn.options, **drawn.size_and_fill()}
        algorithm = drawn.draw(st.sampled_from(["auto", "hash", "sort"]))
        call = drawn.prepare(
            tf_unique.unique_all, axis=axis, algorithm=algorithm, **options
        )
        for x in drawn.arrays(shape):
            expected = reference.unique_all(x, axis, **options)
            assert_same_bits(call(tensor(x, drawn.dtype)), expected)

    for_all(route, check)


@pytest.mark.parametrize(
    "route", ["eager", "portable eager", "xla", "portable xla", *MASKED]
)
def test_the_functions_with_fewer_outputs(device, route):
    def check(drawn):
        shape, axis = drawn.shape_and_axis()
        options = {**drawn.options, **drawn.size_and_fill()}
        calls = [
            (tf_unique.unique_v2, {"axis": axis}, 2),
            (tf_unique.unique_with_counts_v2, {"axis": axis}, 3),
            (tf_unique.unique_values, {"axis": axis}, None),
        ]
        if len(shape) == 1:
            calls += [(tf_unique.unique, {}, 2), (tf_unique.unique_with_counts, {}, 3)]
        function, arguments, outputs = drawn.draw(st.sampled_from(calls))
        if function is tf_unique.unique_values:
            del options["out_idx"]
        call = drawn.prepare(function, **arguments, **options)
        for x in drawn.arrays(shape):
            y, _, idx, count = reference.unique_all(x, axis, **options)
            expected = (y, idx, count)[:outputs] if outputs else y
            assert_same_bits(call(tensor(x, drawn.dtype)), expected)

    for_all(route, check)


@pytest.mark.parametrize("route", ROUTES)
def test_unique_consecutive(device, route):
    def check(drawn):
        options = drawn.options
        shape, options["axis"] = drawn.shape_and_axis()
        del options["sorted"]
        call = drawn.prepare(tf_unique.unique_consecutive, **options)
        for x in drawn.arrays(shape):
            y, _, idx, count = reference.unique_all(x, consecutive=True, **options)
            assert_same_bits(call(tensor(x, drawn.dtype)), (y, idx, count))

    for_all(route, check)


@pytest.mark.parametrize("route", UNCOMPILED)
def test_unique_per_row(device, route):
    def check(drawn):
        draw, dtype, options = drawn.draw, drawn.dtype, drawn.options
        lengths = draw(st.lists(st.integers(0, 30), max_size=8))
        is_dense = draw(st.booleans())
        if is_dense:
            width = draw(st.integers(0, 30))
            lengths = [width] * len(lengths)
        splits_dtype = np.int64 if is_dense or draw(st.booleans()) else np.int32
        splits = np.cumsum([0, *lengths]).astype(splits_dtype)
        call = drawn.prepare(tf_unique.unique_per_row, **options)
        for values in drawn.arrays((splits[-1],)):
            if is_dense:
                x = tensor(values.reshape(len(lengths), width), dtype)
            else:
                x = tf.RaggedTensor.from_row_splits(tensor(values, dtype), splits)
            y, idx, count = call(x)
            if is_dense:
                assert idx.shape == x.shape
            else:
                assert_same_bits(idx.row_splits, splits)
            flat_idx = tf.reshape(idx, [-1]) if is_dense else idx.values
            assert_same_bits(
                (y.values, flat_idx, count.values, y.row_splits),
                reference.unique_per_row(values, splits, **options),
            )
            assert_same_bits(count.row_splits, y.row_splits)

    for_all(route, check)


@given(st.data(), st.sampled_from([*strategies.INTEGERS, tf.float32, tf.float64]))
def test_sorted_agrees_with_numpy(device, data, dtype):
    x = data.draw(strategies.arrays(dtype, data.draw(strategies.shapes)))
    axis = data.draw(strategies.axes(x.ndim))
    x = np.where(x == x, x, 1).astype(x.dtype)  # NumPy has other rules for NaN.
    if x.size == 0:
        axis = None
    values, indices, inverse, counts = np.unique(x, True, True, True, axis)
    actual = tf_unique.unique_all(x, axis, tf.int64, sorted=True)
    np.testing.assert_array_equal(actual.values, values)
    np.testing.assert_array_equal(actual.indices, indices)
    np.testing.assert_array_equal(np.ravel(actual.inverse_indices), inverse.ravel())
    np.testing.assert_array_equal(actual.counts, counts)
