"""A graph can bypass Python, so the kernels check for themselves."""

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
MANY = settings(max_examples=5 * settings().max_examples)
small_or_extreme = st.integers(-4, 4) | st.sampled_from([-(2**63), 2**31, 2**63 - 1])


def attempt(op, *inputs, **attributes):
    """Returns the outputs, or None if the op refuses."""
    try:
        return op(*inputs, **attributes)
    except tf.errors.InvalidArgumentError as error:
        assert " must " in error.message or " needs " in error.message
        return None


@MANY
@given(st.data(), st.sampled_from(strategies.ALL))
def test_unique_v2_refuses_or_is_right(device, data, dtype):
    x = data.draw(strategies.arrays(dtype, data.draw(strategies.shapes)))
    axis_shape = data.draw(st.sampled_from([(), (1,), (0,), (2,), (1, 1), (0, 3)]))
    axis = np.full(axis_shape, data.draw(small_or_extreme), np.int64)
    fill_shapes = data.draw(st.sampled_from([[], [], [()], [(0,)], [(2,)], [(), ()]]))
    fills = [data.draw(strategies.arrays(dtype, shape)) for shape in fill_shapes]
    size = data.draw(st.just(-1) | small_or_extreme)
    flatten = data.draw(st.booleans())
    wants = {name: data.draw(st.booleans()) for name in WANTS}
    options = data.draw(strategies.options(dtype))
    outputs = attempt(
        ops.tf_unique_unique_v2,
        *(tf.constant(x, dtype), axis, [tf.constant(fill, dtype) for fill in fills]),
        **{"size": size, "flatten": flatten, **wants, **options},
    )

    if axis.size == 0:
        axis_is_valid = flatten or x.ndim == 1
    else:
        axis_is_valid = (
            axis.size == 1 and not flatten and -x.ndim <= axis.item() < x.ndim
        )
    fill_is_valid = not fills or (fill_shapes == [()] and size >= 0)
    is_valid = axis.ndim < 2 and axis_is_valid and fill_is_valid and -1 <= size < 2**31
    assert (outputs is not None) == is_valid
    if is_valid:
        y, indices, idx, count = reference.unique_all(
            x,
            axis.item() if axis.size else None,
            size=size if size >= 0 else None,
            fill_value=fills[0] if fills else None,
            **options,
        )
        optional = zip((idx, indices, count), wants.values())
        expected = (y, *(t if wanted else count[:0] for t, wanted in optional))
        assert_same_bits(outputs, expected)


@MANY
@given(
    st.sampled_from([(), (0,), (3,), (3,), (2, 3), (0, 3), (3, 0), (1, 1, 3)]),
    st.lists(small_or_extreme, max_size=4)
    | st.lists(st.integers(0, 4), max_size=3).map(lambda middle: [0, *middle, 3]),
    st.booleans(),
    st.booleans(),
)
def test_per_row_refuses_or_is_right(device, shape, splits, is_matrix, ragged):
    x = np.arange(np.prod(shape, dtype=int)).reshape(shape) % 2
    given_splits = np.array([splits] if is_matrix else splits, np.int64)
    outputs = attempt(
        ops.tf_unique_unique_per_row, x, given_splits, ragged=ragged, with_count=True
    )
    if ragged:
        is_valid = x.ndim == 1 and splits[:1] == [0] and splits[-1] == x.size
        is_valid &= splits == sorted(splits)
    else:
        is_valid = x.ndim == 2 and not splits
    assert (outputs is not None) == (is_valid and not is_matrix)
    if outputs is not None:
        rows = given_splits if ragged else np.arange(len(x) + 1) * x.shape[1]
        y, idx, count, y_splits = reference.unique_per_row(x.ravel(), rows)
        assert_same_bits(outputs, (y, idx.reshape(shape), idx[:0], count, y_splits))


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
