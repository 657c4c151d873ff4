"""Bad input gets an error that names the argument, what it takes and got."""

import numpy as np
import pytest
import tensorflow as tf
from reference import assert_same_bits
from routes import ROUTES, UNCOMPILED

from tf_unique import (
    unique,
    unique_consecutive,
    unique_per_row,
    unique_v2,
    unique_values,
)

MATRIX = [[1, 2], [3, 4]]


@pytest.mark.parametrize(
    ("options", "error", "message"),
    [
        ({"out_idx": tf.float32}, TypeError, "out_idx must be tf.int32 or.*float32"),
        ({"out_idx": None}, TypeError, "out_idx must be.*None"),
        ({"algorithm": "fast"}, ValueError, "algorithm must be 'auto'.*'fast'"),
        ({"sorted": "yes"}, TypeError, "sorted must be True or False.*'yes'"),
        ({"equal_nan": 1}, TypeError, "equal_nan must be True or False.*1"),
        ({"size": -1}, ValueError, "size must be from 0 to 2147483647, but is -1"),
        ({"size": 2**31}, ValueError, "size must be from 0.*2147483648"),
        ({"size": 2.0}, TypeError, "size must be a Python int.*2.0"),
        ({"size": True}, TypeError, "size must be a Python int.*True"),
        ({"fill_value": 0}, ValueError, "fill_value needs size"),
        ({"axis": 1.0}, TypeError, "axis must be None, an int.*1.0"),
        ({"axis": True}, TypeError, "axis must be.*True"),
        ({"axis": "rows"}, TypeError, "axis must be.*string"),
        ({"axis": np.array([0.0])}, TypeError, "axis must be"),
        ({"axis": 2**70}, TypeError, "axis must be"),
    ],
)
def test_options(run, options, error, message):
    with pytest.raises(error, match=message):
        run(unique_v2, MATRIX, **options)


@pytest.mark.parametrize(
    ("dtype", "fill_value", "error"),
    [
        (tf.uint8, 256, ValueError),
        (tf.uint8, -1, ValueError),
        (tf.int32, np.int64(2**40), ValueError),
        (tf.int32, 1.5, TypeError),
        (tf.int32, "a", TypeError),
        (tf.int32, [1], ValueError),
        (tf.bool, 2, ValueError),
        (tf.float16, 1e6, ValueError),
        (tf.bfloat16, 1e39, ValueError),
        (tf.float64, 10**400, ValueError),
        (tf.float32, 1j, TypeError),
        (tf.float32, "1", TypeError),
        (tf.complex64, 1e39j, ValueError),
        (tf.string, 0, TypeError),
    ],
)
def test_a_fill_value_that_does_not_fit(dtype, fill_value, error):
    with pytest.raises(error, match=f"fill_value must be a scalar.*{dtype.name}"):
        unique(tf.zeros([2], dtype), size=3, fill_value=fill_value)


@pytest.mark.parametrize(
    ("dtype", "fill_value"),
    [
        (tf.uint64, 2**64 - 1),
        (tf.int8, np.int64(-128)),
        (tf.bool, True),
        (tf.bfloat16, float("inf")),
        (tf.float32, -1),
        (tf.complex64, 2.5),
        (tf.string, "pad"),
    ],
)
def test_a_fill_value_that_fits(run, dtype, fill_value):
    y = run(unique_values, tf.zeros([0], dtype), size=1, fill_value=fill_value)
    assert_same_bits(
        y, tf.constant(np.array([fill_value], dtype.as_numpy_dtype), dtype)
    )


def test_a_fill_tensor_must_be_a_scalar_of_the_dtype():
    with pytest.raises(TypeError, match=r"fill_value.*int32, but is a float32"):
        unique([1], size=2, fill_value=tf.constant(1.0))
    with pytest.raises(ValueError, match=r"fill_value.*has shape \(1,\)"):
        unique([1], size=2, fill_value=tf.constant([1]))


def test_inputs_that_are_not_keys():
    with pytest.raises(TypeError, match=r"x must be bool.*but is qint8"):
        unique(tf.constant([1], tf.qint8))
    with pytest.raises(TypeError, match=r"x must be dense.*unique_per_row"):
        unique(tf.ragged.constant([[1]]))
    with pytest.raises(ValueError, match="x must convert to a tensor"):
        unique(None)


@pytest.mark.parametrize("route", UNCOMPILED)
@pytest.mark.parametrize(
    ("function", "x", "options", "message"),
    [
        (unique, MATRIX, {}, "x must be 1-D, but has rank.*2.*unique_v2"),
        (unique, 1, {"size": 1}, "x must be 1-D, but has rank.*0"),
        (unique_v2, MATRIX, {"axis": []}, "1-D"),
        (unique_v2, MATRIX, {"axis": 2}, "axis must be.*but is.*2"),
        (unique_v2, MATRIX, {"axis": -3}, "axis must be.*but is.*-3"),
        (unique_v2, MATRIX, {"axis": [0, 1]}, "axis must.*one"),
        (unique_v2, MATRIX, {"axis": [[0]]}, "axis must be"),
        (unique_v2, 1, {"axis": 0}, "axis must be"),
        (unique_consecutive, [1], {"axis": 1}, "axis must be.*but is.*1"),
        (unique_per_row, [1], {}, "x must be 2-D, but has rank.*1"),
        (unique_per_row, [MATRIX], {}, "x must be 2-D, but has rank.*3"),
    ],
)
def test_ranks_and_axes(device, route, function, x, options, message):
    while_tracing = route.endswith("graph")
    error = ValueError if while_tracing else tf.errors.InvalidArgumentError
    with pytest.raises(error, match=message):
        ROUTES[route](function, x, **options)


@pytest.mark.parametrize("splits", [[0, 3, 1, 3], [1, 3], [0, 2], [0, 9], [0, -1, 3]])
def test_bad_row_splits(run_or_lower, splits):
    x = tf.RaggedTensor.from_row_splits([5, 6, 7], splits, validate=False)
    with pytest.raises(tf.errors.InvalidArgumentError, match="row_splits must"):
        run_or_lower(unique_per_row, x)


def test_portable_cannot_sort_strings():
    with pytest.raises(ValueError, match=r"sorted=True is not portable.*string"):
        ROUTES["portable graph"](unique, ["a"], sorted=True)
