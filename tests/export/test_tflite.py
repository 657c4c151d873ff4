"""A portable model converts to TFLite."""

import re
from pathlib import Path

import numpy as np
import pytest
import strategies
import tensorflow as tf
from reference import assert_same_bits
from tflite import BUILTINS, convert, run

import tf_unique

pytestmark = pytest.mark.medium

IDS = np.int64([7, 5, 7, 9, 5, 5])
FLOATS = np.float32([1.5, np.nan, -0.0, 1.5, 0.0, np.nan])


def per_row(x):
    y, idx, count = tf_unique.unique_per_row(x)
    return y.values, y.row_splits, idx, count.values


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (tf_unique.unique, IDS),
        (tf_unique.unique, IDS.astype(np.int32)),
        (tf_unique.unique, IDS.astype(np.uint8)),
        (tf_unique.unique, FLOATS),
        (tf_unique.unique_with_counts, IDS),
        (lambda x: tf_unique.unique_all(x, sorted=True), FLOATS),
        (lambda x: tf_unique.unique_all(x, axis=1), IDS.reshape(2, 3)),
        (tf_unique.unique_all, IDS),
        (tf_unique.unique_all, FLOATS),
        (lambda x: tf_unique.unique_all(x, sorted=True), IDS),
        (lambda x: tf_unique.unique_all(x, size=4), IDS),
        (lambda x: tf_unique.unique_all(x, axis=0), IDS.reshape(3, 2) % 2),
        (tf_unique.unique_consecutive, IDS),
        (per_row, IDS.reshape(2, 3)),
        (tf_unique.unique, IDS.astype(np.int8)),
        (tf_unique.unique, IDS.astype(np.int16)),
        (tf_unique.unique, IDS > 5),
    ],
)
def test_with_builtins_alone(function, x):
    model = convert(function, x, BUILTINS)
    for keys in (x, x[:0]):
        assert_same_bits(run(model, x=keys), tuple(function(keys)))


def groups(x):
    y, _, positions = tf_unique.unique_groups(x)
    return y, positions.values


def reducing(*names):
    return lambda x: tf_unique.unique_reduce(IDS, (x,) * len(names), names).reduced


CALLS = {
    "`unique`, `unique_with_counts`": tf_unique.unique_with_counts,
    "`unique_all`, `sorted`": lambda x: tf_unique.unique_all(x, sorted=True),
    "`size`": lambda x: tf_unique.unique_all(x, size=4),
    "An axis": lambda x: tf_unique.unique_all(tf.reshape(x, [3, 2]), 0),
    "`unique_consecutive`": tf_unique.unique_consecutive,
    "`unique_per_row`": lambda x: per_row(tf.reshape(x, [2, 3])),
    "`unique_groups`": groups,
    "`index_of`": lambda x: [tf_unique.index_of(x, x[2:])],
    'Data for `"sum"`': reducing("sum"),
    'Data for `"first"` and `"last"`': reducing("first", "last"),
}


def runs_on_builtins(function, dtype):
    x = (IDS % 7).astype(bytes if dtype == tf.string else dtype.as_numpy_dtype)
    try:
        actual = run(convert(function, x, BUILTINS), x=x)
    except Exception:  # The converter's errors have no public class.
        return False
    for pair in zip(actual, function(x)):
        np.testing.assert_array_equal(*pair)
    return True


@pytest.mark.release
@pytest.mark.parametrize("call", CALLS)
def test_the_manual_lists_what_runs_on_builtins_alone(call):
    dtypes = [
        dtype.name for dtype in strategies.ALL if runs_on_builtins(CALLS[call], dtype)
    ]
    manual = (Path(__file__).parents[2] / "docs/deployment.md").read_text()
    listed = re.findall(rf"^\| {re.escape(call)} \| (.*) \|$", manual, re.M)
    assert listed == [", ".join(dtypes)]


def test_the_sum_of_a_large_group_does_not_drift():
    data = np.full(2 * 10**6, 100.1, np.float32)
    model = convert(
        lambda x: [tf_unique.unique_reduce(tf.zeros_like(x, tf.int32), x).reduced],
        data,
        BUILTINS,
    )
    for length in (len(data), 3):
        (total,) = run(model, x=data[:length])
        np.testing.assert_allclose(total, [100.1 * length], rtol=1e-4)


def test_wrong_row_splits_are_an_error():
    def function(splits):
        x = tf.RaggedTensor.from_row_splits(IDS, splits, validate=False)
        return [tf_unique.unique_per_row(x).idx.values]

    model = convert(function, np.int64([0]), BUILTINS)
    assert run(model, x=np.int64([0, 3, 6]))[0].tolist() == [0, 1, 0, 0, 1, 1]
    for splits in ([1, 6], [0, 5], [0, 4, 3, 6]):
        with pytest.raises((RuntimeError, ValueError)):
            run(model, x=np.int64(splits))


@pytest.mark.quick
def test_a_wrong_axis_is_an_error():
    model = convert(
        lambda axis: tf_unique.unique_v2(IDS, axis), np.int32([0]), BUILTINS
    )
    assert run(model, x=np.int32([-1]))[0].tolist() == [7, 5, 9]
    with pytest.raises((RuntimeError, ValueError)):
        run(model, x=np.int32([1]))


@pytest.mark.parametrize(
    "dtype", ["uint16", "uint32", "uint64", "float16", "float64", "complex64", "bytes"]
)
def test_other_dtypes_convert_with_select_ops(dtype):
    ops = [*BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    assert b"TfUnique" not in convert(tf_unique.unique, IDS.astype(dtype), ops)
