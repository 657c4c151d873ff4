"""Every route gives the reference's bits, for any dtype, shape and option."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import draw_input, for_all, tensor
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_same_bits
from routes import ROUTES

import tf_unique


@pytest.mark.parametrize("route", ROUTES)
def test_unique_all(device, route):
    def check(draw, dtype, options):
        x, axis = draw_input(draw, dtype, route)
        options.update(draw(strategies.sizes(dtype)), axis=axis)
        algorithm = draw(st.sampled_from(["auto", "hash", "sort"]))
        actual = ROUTES[route](
            tf_unique.unique_all, tensor(x, dtype), algorithm=algorithm, **options
        )
        assert_same_bits(actual, reference.unique_all(x, **options))

    for_all(route, check)


@pytest.mark.parametrize("route", ["eager", "portable eager", "xla"])
def test_the_functions_with_fewer_outputs(device, route):
    def check(draw, dtype, options):
        x, axis = draw_input(draw, dtype, route)
        options.update(draw(strategies.sizes(dtype)))
        y, _, idx, count = reference.unique_all(x, axis, **options)
        calls = [
            (tf_unique.unique_v2, {"axis": axis}, (y, idx)),
            (tf_unique.unique_with_counts_v2, {"axis": axis}, (y, idx, count)),
            (tf_unique.unique_values, {"axis": axis}, y),
        ]
        if x.ndim == 1:
            calls += [(tf_unique.unique, {}, (y, idx))]
            calls += [(tf_unique.unique_with_counts, {}, (y, idx, count))]
        function, arguments, expected = draw(st.sampled_from(calls))
        if function is tf_unique.unique_values:
            del options["out_idx"]
        actual = ROUTES[route](function, tensor(x, dtype), **arguments, **options)
        assert_same_bits(actual, expected)

    for_all(route, check)


@pytest.mark.parametrize("route", ROUTES)
def test_unique_consecutive(device, route):
    def check(draw, dtype, options):
        x, options["axis"] = draw_input(draw, dtype, route)
        del options["sorted"]
        y, _, idx, count = reference.unique_all(x, consecutive=True, **options)
        actual = ROUTES[route](
            tf_unique.unique_consecutive, tensor(x, dtype), **options
        )
        assert_same_bits(actual, (y, idx, count))

    for_all(route, check)


@pytest.mark.parametrize("route", [name for name in ROUTES if "xla" not in name])
def test_unique_per_row(device, route):
    def check(draw, dtype, options):
        lengths = draw(st.lists(st.integers(0, 30), max_size=8))
        is_dense = draw(st.booleans())
        if is_dense:
            width = draw(st.integers(0, 30))
            lengths = [width] * len(lengths)
        splits_dtype = np.int64 if is_dense or draw(st.booleans()) else np.int32
        splits = np.cumsum([0, *lengths]).astype(splits_dtype)
        values = draw(strategies.arrays(dtype, (splits[-1],)))
        if is_dense:
            x = tensor(values.reshape(len(lengths), width), dtype)
        else:
            x = tf.RaggedTensor.from_row_splits(tensor(values, dtype), splits)
        y, idx, count = ROUTES[route](tf_unique.unique_per_row, x, **options)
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
    x, axis = draw_input(data.draw, dtype)
    x = np.where(x == x, x, 1).astype(x.dtype)  # NumPy has other rules for NaN.
    if x.size == 0:
        axis = None
    values, indices, inverse, counts = np.unique(x, True, True, True, axis)
    actual = tf_unique.unique_all(x, axis, tf.int64, sorted=True)
    np.testing.assert_array_equal(actual.values, values)
    np.testing.assert_array_equal(actual.indices, indices)
    np.testing.assert_array_equal(np.ravel(actual.inverse_indices), inverse.ravel())
    np.testing.assert_array_equal(actual.counts, counts)
