"""A graph can bypass Python, so the kernels check for themselves."""

import functools
import re

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from reference import assert_same_bits

import tf_unique

ops = tf.load_op_library(tf_unique.library_path())
WANTS = ("with_idx", "with_indices", "with_count")
small_or_extreme = st.integers(-4, 4) | st.sampled_from([-(2**63), 2**31, 2**63 - 1])


def eagerly(draw, op, inputs):
    return op(*tf.nest.map_structure(tf.constant, inputs))


def in_a_graph(draw, op, inputs):
    """Shows the shape function each input's value, shape, rank, or nothing."""

    def feed(value):
        shape = draw(st.sampled_from(["value", value.shape, [None] * value.ndim, None]))
        # A graph's constants rewrite the bits of a NaN.
        if shape == "value" and np.any(value != value):
            shape = value.shape
        if shape == "value":
            return tf.constant(value)
        placeholder = tf.compat.v1.placeholder(value.dtype, shape)
        feeds[placeholder] = value
        return placeholder

    feeds, config = {}, tf.compat.v1.ConfigProto()
    # The optimizer would drop an op whose outputs it knows, and its checks with it.
    config.graph_options.rewrite_options.disable_meta_optimizer = True
    with tf.Graph().as_default(), tf.compat.v1.Session(config=config) as session:
        outputs = op(*tf.nest.map_structure(feed, inputs))
        results = session.run(outputs, feeds)
    for output, result in zip(outputs, results):
        assert output.shape.is_compatible_with(result.shape)
    return results


@pytest.fixture(params=[eagerly, in_a_graph])
def for_all(request, device):
    """Calls `check(draw, attempt)` on many examples."""
    share = 5 if request.param is eagerly else 2

    def run(check):
        @settings(max_examples=share * settings().max_examples)
        @given(st.data())
        def each(data):
            check(data.draw, functools.partial(attempt, request.param, data.draw))

        each()

    return run


def attempt(call, draw, op, *inputs, **attributes):
    """Returns the outputs, or None if the op refuses."""
    try:
        return call(draw, functools.partial(op, **attributes), inputs)
    except (tf.errors.InvalidArgumentError, ValueError) as error:
        assert re.search(
            r"(x|axis|size|fill_value|row_splits|data|idx|count) (must|needs) ",
            str(error),
        )
        return None


def draw_keys(draw):
    """Returns `x`, and the attributes that every op has."""
    dtype = draw(st.sampled_from(strategies.ALL))
    x = draw(strategies.arrays(dtype, draw(strategies.shapes)))
    wants = {name: draw(st.booleans()) for name in WANTS}
    return x, {**wants, **draw(strategies.options(dtype))}


def draw_axis(draw, x):
    """Returns `axis`, `flatten`, and whether the two suit `x`."""
    shape = draw(st.sampled_from([(), (1,), (0,), (2,), (1, 1), (0, 3)]))
    axis, flatten = (
        np.full(shape, draw(small_or_extreme), np.int64),
        draw(st.booleans()),
    )
    if axis.size == 0:
        fits = flatten or x.ndim == 1
    else:
        fits = axis.size == 1 and not flatten and -x.ndim <= axis.item() < x.ndim
    return axis, flatten, fits and axis.ndim < 2


def expected_outputs(x, axis, attributes, **more):
    options = {name: attributes[name] for name in attributes.keys() - WANTS}
    y, indices, idx, count = reference.unique_all(x, axis, **options, **more)
    optional = zip((idx, indices, count), WANTS)
    return y, *(output if attributes[want] else count[:0] for output, want in optional)


def test_unique_refuses_or_is_right(for_all):
    def check(draw, attempt):
        x, attributes = draw_keys(draw)
        outputs = attempt(ops.tf_unique_unique, x, **attributes)
        assert (outputs is not None) == (x.ndim == 1)
        if outputs is not None:
            assert_same_bits(outputs, expected_outputs(x, None, attributes))

    for_all(check)


def test_unique_v2_refuses_or_is_right(for_all):
    def check(draw, attempt):
        x, attributes = draw_keys(draw)
        axis, flatten, axis_fits = draw_axis(draw, x)
        shapes = draw(st.sampled_from([[], [], [()], [(0,)], [(2,)], [(), ()]]))
        fills = [draw(strategies.arrays(tf.as_dtype(x.dtype), s)) for s in shapes]
        size = draw(st.just(-1) | small_or_extreme)
        outputs = attempt(
            *(ops.tf_unique_unique_v2, x, axis, fills),
            **{"size": size, "flatten": flatten, **attributes},
        )
        fill_fits = not fills or (shapes == [()] and size >= 0)
        assert (outputs is not None) == (axis_fits and fill_fits and -1 <= size < 2**31)
        if outputs is not None:
            expected = expected_outputs(
                *(x, axis.item() if axis.size else None, attributes),
                size=size if size >= 0 else None,
                fill_value=fills[0] if fills else None,
            )
            assert_same_bits(outputs, expected)

    for_all(check)


def test_consecutive_refuses_or_is_right(for_all):
    def check(draw, attempt):
        x, attributes = draw_keys(draw)
        del attributes["sorted"]
        axis, flatten, axis_fits = draw_axis(draw, x)
        outputs = attempt(
            ops.tf_unique_unique_consecutive, x, axis, flatten=flatten, **attributes
        )
        assert (outputs is not None) == axis_fits
        if outputs is not None:
            axis = axis.item() if axis.size else None
            expected = expected_outputs(x, axis, attributes, consecutive=True)
            assert_same_bits(outputs, expected)

    for_all(check)


def test_per_row_refuses_or_is_right(for_all):
    shapes = [(), (0,), (3,), (3,), (2, 3), (0, 3), (3, 0), (1, 1, 3)]
    any_splits = st.lists(small_or_extreme, max_size=4)
    near_splits = st.lists(st.integers(0, 4), max_size=3).map(lambda s: [0, *s, 3])

    def check(draw, attempt):
        shape, splits = draw(st.sampled_from(shapes)), draw(any_splits | near_splits)
        is_matrix, ragged = draw(st.booleans()), draw(st.booleans())
        x = (np.arange(np.prod(shape, dtype=int)) % 2).reshape(shape)
        given = np.array([splits] if is_matrix else splits, np.int64)
        outputs = attempt(
            ops.tf_unique_unique_per_row, x, given, ragged=ragged, with_count=True
        )
        if ragged:
            is_valid = x.ndim == 1 and splits[:1] == [0] and splits[-1] == x.size
            is_valid &= splits == sorted(splits)
        else:
            is_valid = x.ndim == 2 and not splits
        assert (outputs is not None) == (is_valid and not is_matrix)
        if outputs is not None:
            rows = given if ragged else np.arange(len(x) + 1) * x.shape[1]
            y, idx, count, y_splits = reference.unique_per_row(x.ravel(), rows)
            assert_same_bits(outputs, (y, idx.reshape(shape), idx[:0], count, y_splits))

    for_all(check)


def test_unknown_attribute_values_are_refused():
    with pytest.raises(tf.errors.InvalidArgumentError, match="algorithm"):
        ops.tf_unique_unique([1], algorithm="fast")
    with pytest.raises(tf.errors.OpError, match="out_idx"):
        ops.tf_unique_unique([1], out_idx=tf.uint8)


def test_a_gradient_needs_the_indices():
    x = tf.constant([1.0])
    with tf.GradientTape() as tape:
        tape.watch(x)
        y = ops.tf_unique_unique(x).y
    with pytest.raises(ValueError, match="needs with_indices=True"):
        tape.gradient(y, x)


def draw_grouping(draw):
    """Returns idx and count, which may be wrong, and whether they are right."""
    dtype = draw(st.sampled_from([np.int32, np.int64]))
    groups = draw(st.integers(1, 4))
    shape = draw(st.sampled_from([(), (5,), (2, 3), (0,)]))
    idx = np.random.default_rng(draw(st.integers(0, 99))).integers(groups, size=shape)
    idx, count = np.array(idx), np.bincount(np.ravel(idx), minlength=groups)
    fault = draw(st.sampled_from([None, None, "idx", "count", "rank"]))
    if fault == "idx" and idx.size:
        idx.flat[-1] = draw(st.sampled_from([-1, groups, np.iinfo(dtype).max]))
    elif fault == "count":
        count[0] = draw(small_or_extreme)
    elif fault == "rank":
        count = count[None]
    else:
        fault = None
    return idx.astype(dtype), count.astype(dtype), fault


def test_reduce_refuses_or_is_right(for_all):
    def check(draw, attempt):
        idx, count, fault = draw_grouping(draw)
        dtype = draw(st.sampled_from([tf.int16, tf.uint64, tf.bool]))
        shape = draw(st.sampled_from([idx.shape, (*idx.shape, 2), (7,)]))
        data = draw(strategies.arrays(dtype, shape))
        reduction = draw(st.sampled_from(["sum", "mean", "min", "max", "last"]))
        outputs = attempt(
            lambda *inputs: [ops.tf_unique_reduce(*inputs, reduction=reduction)],
            *(data, idx, count),
        )
        fits = reduction == "last" or (reduction != "mean" and dtype != tf.bool)
        if fault in ("idx", "rank") or not fits or shape[: idx.ndim] != idx.shape:
            assert outputs is None
        elif fault is None:
            expected = reference.reduce(data, idx, len(count), reduction)
            assert_same_bits(outputs[0], expected)

    for_all(check)


def test_positions_refuses_or_is_right(for_all):
    def check(draw, attempt):
        idx, count, fault = draw_grouping(draw)
        outputs = attempt(ops.tf_unique_positions, idx, count)
        if fault in ("idx", "rank"):
            assert outputs is None
        elif fault is None or outputs is not None:
            splits = np.cumsum([0, *np.bincount(idx.ravel(), minlength=len(count))])
            order = np.argsort(idx.ravel(), kind="stable").astype(idx.dtype)
            assert_same_bits(outputs, (order, splits))

    for_all(check)


def test_an_id_out_of_range_is_named(device):
    message = r"idx must be in \[0, 2\), but is -7 at position 1"
    with pytest.raises(tf.errors.InvalidArgumentError, match=message):
        ops.tf_unique_reduce([1.0, 2.0, 4.0], [0, -7, 2], [1, 0])
