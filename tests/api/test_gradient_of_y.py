"""The gradient of y is dense, and flows to the first occurrences."""

import contextlib

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import for_all
from hypothesis import strategies as st
from routes import MASKED, ROUTES

import tf_unique


def gradient_of(loss):
    def gradient(x, **options):
        with tf.GradientTape() as tape:
            tape.watch(x)
            value = loss(x, **options)
        result = tape.gradient(value, x)
        assert isinstance(result, tf.Tensor)
        return result

    return gradient


def weighted_sum(y):
    """Weighs the elements 1, 2, 3 and so on."""
    # Older XLA gets tf.cumsum wrong for a length that it learns at run time.
    weights = tf.cast(tf.range(tf.size(y)) + 1, y.dtype)
    return tf.reduce_sum(tf.reshape(y, [-1]) * weights)


# test_derivatives.py has the masks, which the reshape of this loss would not survive.
@pytest.mark.parametrize("route", [name for name in ROUTES if name not in MASKED])
def test_against_the_first_occurrences(device, route):
    def check(drawn):
        shape, axis = drawn.shape_and_axis()
        size = drawn.draw(st.none() | st.integers(0, 6))
        options = {"axis": axis, "sorted": drawn.options["sorted"], "size": size}
        call = drawn.prepare(
            gradient_of(
                lambda x, **options: weighted_sum(tf_unique.unique_values(x, **options))
            ),
            **options,
        )
        for keys in drawn.arrays(shape):
            x = (keys % 3).astype(np.float64)
            y, indices, _, counts = reference.unique_all(x, **options)
            weights = np.arange(1.0, y.size + 1).reshape(y.shape)
            expected = np.zeros(x.size if axis is None else x.shape)
            targets = np.moveaxis(expected, axis or 0, 0)
            targets[indices[counts > 0]] = np.moveaxis(weights, axis or 0, 0)[
                counts > 0
            ]
            np.testing.assert_array_equal(
                call(tf.constant(x)), expected.reshape(x.shape)
            )

    for_all(route, check, [tf.uint8])


@pytest.mark.parametrize("dtype", [*strategies.FLOATS, *strategies.COMPLEX])
@pytest.mark.parametrize(
    "values_of",
    [
        lambda x: tf_unique.unique(x).y,
        lambda x: tf_unique.unique_with_counts(x, size=4).y,
        lambda x: tf_unique.unique_v2(x, 0).y,
        lambda x: tf_unique.unique_with_counts_v2(x).y,
        lambda x: tf_unique.unique_all(x).values,
        lambda x: tf_unique.unique_consecutive(x).y,
        lambda x: tf_unique.unique_per_row(x[None]).y.values,
        lambda x: (
            tf_unique.unique_per_row(
                tf.RaggedTensor.from_row_lengths(x, [2, 0, 1])
            ).y.values
        ),
    ],
)
def test_every_function_and_dtype(run_or_lower, values_of, dtype):
    gradient = gradient_of(lambda x: tf.reduce_sum(values_of(x)))
    result = run_or_lower(gradient, tf.constant([1, 1, 2], dtype))
    assert result.numpy().tolist() == [1, 0, 1]


@pytest.mark.parametrize(
    "route", ["eager", "graph", "portable graph", "xla", "portable xla"]
)
@pytest.mark.parametrize("dtype", [tf.float32, tf.bfloat16])
def test_second_order(device, route, dtype):
    first = gradient_of(lambda x: tf.reduce_sum(tf_unique.unique(x).y ** 3))
    second = gradient_of(lambda x: tf.reduce_sum(first(x)))
    result = ROUTES[route](second, tf.constant([1, 1, 2], dtype))
    np.testing.assert_allclose(tf.cast(result, tf.float32), [6, 0, 12])


def test_indexed_slices_come_in(run_or_lower):
    def loss(x):
        return tf.reduce_sum(tf.gather(*tf_unique.unique_v2(x, axis=0)))

    result = run_or_lower(gradient_of(loss), tf.constant([[1.0, 2], [3, 4], [1, 2]]))
    assert result.numpy().tolist() == [[2, 2], [1, 1], [0, 0]]


def test_fill_value_gets_none(run_or_lower):
    def has_gradient(fill_value):
        with tf.GradientTape() as tape:
            tape.watch(fill_value)
            y = tf_unique.unique_values([1.0], size=3, fill_value=fill_value)
        return tape.gradient(y, fill_value) is not None

    assert not run_or_lower(has_gradient, tf.constant(5.0))


def test_through_a_function_whose_y_is_unused(run):
    inner = tf.function(lambda x: x * tf.cast(tf_unique.unique(x).idx, x.dtype))
    result = run(
        gradient_of(lambda x: tf.reduce_sum(inner(x))), tf.constant([5.0, 6, 5])
    )
    assert result.numpy().tolist() == [0, 1, 0]


@pytest.mark.parametrize("route", [contextlib.nullcontext, tf_unique.portable])
@pytest.mark.parametrize("dtype", [tf.float32, tf.bfloat16])
def test_through_a_reloaded_model(tmp_path, route, dtype):
    module = tf.Module()
    module.values = tf.function(
        lambda x: tf_unique.unique_values(x, axis=1, size=3),
        input_signature=[tf.TensorSpec([1, None], dtype)],
    )
    with route():
        tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path)
    gradient = gradient_of(lambda x: weighted_sum(loaded.values(x)))
    assert gradient(tf.constant([[4, 4, 5]], dtype)).numpy().tolist() == [[1, 0, 2]]
