"""Forward mode, reverse mode and their second orders agree with one Jacobian.

Near any input, `y` and `reduced` are linear maps of it. So the reference needs only to
say where a tangent goes.
"""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from drawing import for_all
from hypothesis import strategies as st
from routes import COMPILED, ROUTES
from tensorflow.python.eager import forwardprop

import tf_unique

MODES = ["forward", "reverse", "forward over reverse", "reverse over reverse"]
# TensorFlow has no forward mode in such a graph.
DERIVATIVE_ROUTES = [name for name in ROUTES if "v1" not in name]


@pytest.fixture(autouse=True)
def fresh_traces():
    """TensorFlow would compile its traces of forward mode from outside XLA."""
    forwardprop._jvp_function_cache.clear()


def forward(function, x, tangent):
    with tf.autodiff.ForwardAccumulator(x, tangent) as accumulator:
        y = function(x)
    return accumulator.jvp(y)


def reverse(function, x, cotangent_of):
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = function(x)
    return tape.gradient(y, x, cotangent_of(y))


def derivative(mode, function, x, tangent):
    """Beyond forward mode, the loss is half the sum of the squared results."""

    def gradient(x):
        return reverse(function, x, lambda y: y)

    if mode == "reverse":
        return gradient(x)
    if mode == "reverse over reverse":
        return reverse(gradient, x, lambda _: tangent)
    return forward(function if mode == "forward" else gradient, x, tangent)


def expected_derivative(mode, push, x, tangent):
    """`push` maps a tangent of `x` to that of the results."""
    if mode == "forward":
        return push(tangent)
    cotangent = push(x if mode == "reverse" else tangent)
    units = np.eye(x.size).reshape(x.size, *x.shape)
    return np.reshape([np.sum(push(unit) * cotangent) for unit in units], x.shape)


def draw_mode(drawn, *shapes):
    """XLA refuses the forward mode of a gather that is empty in two dimensions."""
    is_refused = drawn.route in COMPILED and any(shape.count(0) > 1 for shape in shapes)
    return drawn.draw(st.sampled_from(MODES[1::2] if is_refused else MODES))


def small_floats(drawn, shape):
    return np.asarray(drawn.array(tf.uint8, shape) % 3 + 1.0)


def tangent_like(x):
    """It has the lengths of `x`, as XLA may learn them only at run time."""
    return x * x + 1


@pytest.mark.parametrize("route", DERIVATIVE_ROUTES)
def test_y(device, route):
    def check(drawn):
        shape = drawn.draw(strategies.thin_shapes)
        axis = drawn.draw(strategies.axes(len(shape)))
        size = drawn.draw(st.none() | st.integers(0, 4))
        mode = draw_mode(drawn, (*shape, size))
        options = {"axis": axis, "size": size, "sorted": drawn.options["sorted"]}

        def values(x):
            return tf_unique.unique_values(x, **options)

        call = drawn.prepare(lambda x: derivative(mode, values, x, tangent_like(x)))
        for keys in drawn.arrays(shape):
            x = np.asarray(keys % 3 + 1.0)
            _, first, _, count = reference.unique_all(x, **options)

            def push(tangent, first=first, count=count):
                widths = [(0, 1)] + [(0, 0)] * (tangent.ndim - 1) * (axis is not None)
                rows = (
                    tangent.ravel() if axis is None else np.moveaxis(tangent, axis, 0)
                )
                picked = np.pad(rows, widths)[np.where(count > 0, first, -1)]
                return np.moveaxis(picked, 0, axis or 0)

            expected = expected_derivative(mode, push, x, tangent_like(x))
            np.testing.assert_array_equal(call(tf.constant(x)), expected, strict=True)

    for_all(route, check, [tf.uint8], share=0.5)


@pytest.mark.parametrize(("shape", "size"), [((3, 0), 0), ((0, 0), None)])
def test_forward_mode_of_no_slices_with_no_elements(run_or_lower, shape, size):
    def values(x):
        return tf_unique.unique_values(x, 0, size=size)

    assert run_or_lower(lambda x: forward(values, x, x), tf.ones(shape)).shape == (0, 0)


@pytest.mark.parametrize("function", [tf_unique.unique, tf_unique.unique_consecutive])
def test_hessian_vector_product_of_a_vector_is_dense(run_or_lower, function):
    def product(x):
        return derivative("forward over reverse", lambda x: function(x).y, x, x + 1)

    actual = run_or_lower(product, tf.constant([1.0, 1.0, 2.0]))
    assert isinstance(actual, tf.Tensor)
    assert actual.numpy().tolist() == [2, 0, 3]


@pytest.mark.parametrize("route", DERIVATIVE_ROUTES)
def test_reduced(device, route):
    def check(drawn):
        draw = drawn.draw
        shape = draw(strategies.thin_shapes)[:2]
        row = draw(st.sampled_from([(), (2,), (1,)]))
        size = draw(st.none() | st.integers(0, 4))
        mode = draw_mode(drawn, (*shape, size))
        name = draw(st.sampled_from(["max", "min", "sum", "mean", "first", "last"]))

        def of_pair(pair):
            def reduced(data):
                return tf_unique.unique_reduce(pair[0], data, name, size=size).reduced

            return derivative(mode, reduced, pair[1], tangent_like(pair[1]))

        call = drawn.prepare(of_pair, tied=[(i, i) for i in range(len(shape))])
        for x in drawn.arrays(shape):
            data = small_floats(drawn, shape + row)
            _, _, idx, count = reference.unique_all(x, size=size)

            def push(tangent, data=data, idx=idx, count=count):
                def reduce(array, name):
                    return reference.reduce(
                        np.asarray(array), idx, len(count), name
                    ).real.astype(float)

                if name not in ("min", "max"):
                    return reduce(tangent, name)
                is_tie = data == reference.reduce(data, idx, idx.size + 1, name)[idx]
                return reduce(tangent * is_tie, "sum") / reduce(
                    is_tie * 1.0, "sum"
                ).clip(1)

            expected = expected_derivative(mode, push, data, tangent_like(data))
            actual = call((tf.constant(x), tf.constant(data)))
            assert actual.shape == expected.shape
            np.testing.assert_allclose(actual, expected, rtol=1e-12)

    for_all(route, check, [tf.uint8], share=0.5)
