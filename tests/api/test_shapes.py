"""Static shapes keep all that is known, on the kernels and on stock ops."""

import contextlib

import pytest
import tensorflow as tf

import tf_unique


@pytest.fixture(autouse=True, params=[contextlib.nullcontext, tf_unique.portable])
def route(request):
    with request.param():
        yield


def traced_shapes(function, *specs):
    outputs = tf.function(function).get_concrete_function(*specs).structured_outputs
    return [None if t.shape.rank is None else t.shape.as_list() for t in outputs]


@pytest.mark.parametrize(
    ("shape", "options", "values", "inverse", "length"),
    [
        ([5, 3], {"axis": 0}, [None, 3], [5], None),
        ([5, None, 2], {"axis": -1}, [5, None, None], [2], None),
        ([5, 3], {}, [None], [5, 3], None),
        ([5, 3], {"axis": 1, "size": 7}, [5, 7], [3], 7),
        ([1, 3], {"axis": 0}, [1, 3], [1], 1),
        ([4, 0], {"axis": 1}, [4, 0], [0], 0),
        ([None, 0], {}, [0], [None, 0], 0),
        ([], {}, [1], [], 1),
        (None, {}, [None], None, None),
        (None, {"axis": 1}, None, [None], None),
        (None, {"axis": []}, [None], [None], None),
        (None, {"size": 2}, [2], None, 2),
    ],
)
def test_unique_all(shape, options, values, inverse, length):
    shapes = traced_shapes(
        lambda x: tf_unique.unique_all(x, **options), tf.TensorSpec(shape)
    )
    assert shapes == [values, [length], inverse, [length]]


@pytest.mark.parametrize(
    ("shape", "values", "inverse"), [([5, 3], [None, None], [None]), ([5], [None], [5])]
)
def test_a_run_time_axis(shape, values, inverse):
    specs = tf.TensorSpec(shape), tf.TensorSpec([], tf.int32)
    assert traced_shapes(tf_unique.unique_v2, *specs) == [values, inverse]


def test_unique_of_unknown_rank():
    assert traced_shapes(tf_unique.unique, tf.TensorSpec(None)) == [[None], [None]]


def test_consecutive():
    shapes = traced_shapes(
        lambda x: tf_unique.unique_consecutive(x, axis=1), tf.TensorSpec([2, 6])
    )
    assert shapes == [[2, None], [6], [None]]


def test_per_row():
    shapes = traced_shapes(tf_unique.unique_per_row, tf.TensorSpec([4, 6]))
    assert shapes == [[4, None], [4, 6], [4, None]]


def test_name_is_used():
    traced = tf.function(lambda x: tf_unique.unique(x, name="dedup"))
    graph = traced.get_concrete_function(tf.TensorSpec([3])).graph
    assert any(op.name.split("/")[0] == "dedup" for op in graph.get_operations())


@pytest.mark.parametrize(
    "function", [tf_unique.unique_v2, tf_unique.unique_consecutive]
)
def test_an_axis_whose_length_shows_only_when_it_is_folded(function):
    def call(x, keep):
        traced = tf.function(lambda x: function(x, tf.boolean_mask([0, 1], keep)).y)
        return traced(tf.constant(x)).numpy().tolist()

    assert call([4, 4, 5], [False, False]) == [4, 5]
    assert call([[4, 4]], [False, True]) == [[4]]
    for keep, message in [
        ([False, False], "1-D|axis.must"),
        ([True, True], "axis.must"),
    ]:
        with pytest.raises((ValueError, tf.errors.InvalidArgumentError), match=message):
            call([[4, 4]], keep)
