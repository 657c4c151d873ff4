"""Kinds of input that users have reported against some library's unique."""

import numpy as np
import pytest
import tensorflow as tf
from reference import assert_same_bits
from routes import ROUTES

from tf_unique import (
    index_of,
    isin,
    sum_duplicates,
    unique,
    unique_all,
    unique_consecutive,
    unique_groups,
    unique_per_row,
    unique_reduce,
    unique_v2,
    unique_values,
    unique_with_counts,
    unique_with_counts_v2,
)

NAN = float("nan")


def lists(result):
    return [tensor.numpy().tolist() for tensor in result]


@pytest.mark.parametrize(
    ("function", "x", "options", "expected"),
    [
        (
            unique_v2,
            [[1, 0, 0], [1, 0, 0], [2, 0, 0]],
            {"axis": 1},
            [[[1, 0], [1, 0], [2, 0]], [0, 1, 1]],
        ),
        (
            unique_v2,
            [["a,b", "c"], ["a", "b,c"]],
            {"axis": 0},
            [[[b"a,b", b"c"], [b"a", b"b,c"]], [0, 1]],
        ),
        (unique_v2, [[7, 5], [5, 9]], {}, [[7, 5, 9], [[0, 1], [1, 2]]]),
        (unique_v2, 7, {}, [[7], 0]),
        (unique, [1 + 2j, 1 + 2j, 3], {}, [[1 + 2j, 3], [0, 0, 1]]),
        (unique, [4, 5, 6, 5], {"size": 2}, [[4, 5], [0, 1, 2, 1]]),
        (
            unique_all,
            [2, 1, 1, 3],
            {"sorted": True},
            [[1, 2, 3], [1, 0, 3], [1, 0, 0, 2], [2, 1, 1]],
        ),
        (
            unique_all,
            [8, 9, 9],
            {"size": 3, "fill_value": -1},
            [[8, 9, -1], [0, 1, 0], [0, 1, 1], [1, 2, 0]],
        ),
        (unique_with_counts, [3, 1, 3, 2], {}, [[3, 1, 2], [0, 1, 0, 2], [2, 1, 1]]),
        (unique_with_counts_v2, np.zeros([3, 0]), {"axis": 0}, [[[]], [0, 0, 0], [3]]),
        (unique_consecutive, [1, 1, 2, 1], {}, [[1, 2, 1], [0, 0, 1, 2], [2, 1, 1]]),
    ],
)
def test_whole_results(run_or_lower, function, x, options, expected):
    assert lists(run_or_lower(function, x, **options)) == expected


@pytest.mark.parametrize(
    ("x", "options", "expected"),
    [
        ([2, NAN, 0, 2], {"sorted": True}, [0, 2, NAN]),
        ([[NAN, 2], [NAN, 2]], {"axis": 0, "equal_nan": True}, [[NAN, 2]]),
        ([[NAN, 2], [NAN, 2]], {"axis": 0}, [[NAN, 2], [NAN, 2]]),
        ([[1, 2], [1, 2]], {"axis": 0, "size": 2}, [[1, 2], [0, 0]]),
    ],
)
def test_values(run_or_lower, x, options, expected):
    np.testing.assert_array_equal(run_or_lower(unique_values, x, **options), expected)


def test_the_first_zero_stands_for_both(run_or_lower):
    result = run_or_lower(unique, np.float16([-0.0, 0.0]))
    assert_same_bits(result, (np.float16([-0.0]), np.int32([0, 0])))


def test_subnormals_are_distinct(run_or_lower):
    x = np.float32([0, 1e-40, 2e-40, 1e-40])
    assert_same_bits(run_or_lower(unique, x), (x[:3], np.int32([0, 1, 2, 1])))


@pytest.mark.parametrize("dtype", [np.float32, np.complex64])
def test_padding_keeps_the_bits_of_a_signalling_nan(run_or_lower, dtype):
    nans = np.uint32([0x7F800001] * 2).view(dtype)
    x, options = nans[:0], {"size": len(nans), "fill_value": nans[0]}
    assert_same_bits(run_or_lower(unique_values, x, **options), nans)


def test_a_million_nans_are_a_million_groups(run_or_lower):
    x = np.full(10**6, NAN, np.float32)
    assert_same_bits(run_or_lower(unique, x), (x, np.arange(10**6, dtype=np.int32)))


def test_per_row(run_or_lower):
    y, idx, count = run_or_lower(unique_per_row, [[1, 1, 2], [3, 4, 4]])
    assert y.to_list() == [[1, 2], [3, 4]]
    assert idx.numpy().tolist() == [[0, 0, 1], [0, 1, 1]]
    assert count.to_list() == [[2, 1], [1, 2]]


@pytest.mark.parametrize(
    "make_axis",
    [
        lambda: -1,
        lambda: [1],
        lambda: (1,),
        lambda: np.int8(1),
        lambda: np.array([1]),
        lambda: [np.int32(-1)],
        lambda: tf.constant(1),
        lambda: tf.constant([-1], tf.int64),
        lambda: [tf.constant(1)],
    ],
)
def test_every_form_of_axis(run_or_lower, make_axis):
    result = run_or_lower(lambda x: unique_v2(x, make_axis()), [[1, 1], [2, 2]])
    assert lists(result) == [[[1], [2]], [0, 0]]


def test_an_empty_axis_means_the_elements_of_a_vector(run_or_lower):
    assert lists(run_or_lower(unique_v2, [4, 4, 5], axis=[])) == [[4, 5], [0, 0, 1]]


def test_a_variable_is_read(device):
    assert lists(unique(tf.Variable([4.0, 4.0]))) == [[4.0], [0, 0]]


def test_reduce(run_or_lower):
    result = run_or_lower(unique_reduce, [7, 5, 7], data=[1.0, 2.0, 4.0])
    assert lists(result) == [[7, 5], [0, 1, 0], [2, 1], [5, 2]]
    reduced = run_or_lower(
        unique_reduce,
        [[0, 1], [2, 2], [0, 1]],
        data=([1.0, 2.0, 4.0], ["a", "b", "c"]),
        reduction=("mean", "last"),
        axis=0,
    ).reduced
    assert lists(reduced) == [[2.5, 2], [b"c", b"b"]]


def test_groups(run_or_lower):
    y, _, positions = run_or_lower(unique_groups, [7, 5, 7, 7])
    assert (y.numpy().tolist(), positions.to_list()) == ([7, 5], [[0, 2, 3], [1]])


def test_sum_duplicates(run_or_lower):
    def merge(indices):
        return sum_duplicates(tf.IndexedSlices([[1.0], [2.0], [5.0]], indices))

    merged = run_or_lower(merge, [3, 3, 1])
    assert lists([merged.indices, merged.values]) == [[3, 1], [[3], [5]]]


def test_lookups(run_or_lower):
    found = [run_or_lower(f, [9, 4, 7], keys=[7, 5, 7, 9]) for f in (index_of, isin)]
    assert lists(found) == [[3, -1, 0], [True, False, True]]


def test_ragged_keys(run_or_lower):
    y, idx = run_or_lower(unique_v2, tf.ragged.constant([[6, 2], [], [2, 8]]))
    assert (y.numpy().tolist(), idx.to_list()) == ([6, 2, 8], [[0, 1], [], [1, 2]])


def test_edges_per_graph(run_or_lower):
    x = tf.ragged.constant([[[0, 1], [0, 1], [1, 2]], [[0, 1]]], ragged_rank=1)
    y, idx, _ = run_or_lower(unique_per_row, x)
    assert y.to_list() == [[[0, 1], [1, 2]], [[0, 1]]]
    assert idx.to_list() == [[0, 0, 1], [0]]


def test_per_row_with_size(run_or_lower):
    x = [[1, 1, 2], [3, 3, 3]]
    y, _, count = run_or_lower(unique_per_row, x, size=2, fill_value=-1)
    assert lists([y, count]) == [[[1, 2], [3, -1]], [[2, 1], [3, 0]]]


@pytest.mark.parametrize(
    "route", ["eager", "graph", "portable graph", "xla", "portable xla"]
)
@pytest.mark.parametrize("width", [0, 3, 100])
@pytest.mark.parametrize("sorted", [False, True])
def test_any_byte_but_zero_is_true(device, route, width, sorted):
    mask = np.uint8([255, 0, 1, 2])
    x = (np.tile(mask[:, None], width) if width else mask).view(bool)
    y, idx, count = ROUTES[route](unique_with_counts_v2, x, axis=0, sorted=sorted)
    assert idx.numpy().tolist() == ([1, 0, 1, 1] if sorted else [0, 1, 0, 0])
    assert count.numpy().tolist() == ([1, 3] if sorted else [3, 1])
    assert y.numpy().reshape(2, -1).any(1).tolist() == [not sorted, sorted]
