"""What is particular to XLA. The property tests cover its results."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from processes import run_python
from reference import assert_same_bits
from routes import xla

import tf_unique


def counts(x):
    return tf_unique.unique_with_counts(x).count


def test_counts(device):
    assert xla(counts, [3, 1, 3, 2]).numpy().tolist() == [2, 1, 1]


def test_nested_functions_and_control_flow(device):
    inner = tf.function(counts)
    middle = tf.function(lambda x: tf.cond(x[0] > 0, lambda: inner(x)[0], lambda: 0))
    assert xla(middle, [3, 1, 3, 2]) == 2


@pytest.mark.parametrize(
    ("function", "options"),
    [
        (tf_unique.unique_v2, {}),
        (tf_unique.unique_all, {}),
        (tf_unique.unique_all, {"sorted": True}),
        (tf_unique.unique_all, {"size": 5}),
        (tf_unique.unique_consecutive, {}),
    ],
)
@pytest.mark.parametrize("dtype", [tf.int64, tf.float32])
@pytest.mark.parametrize(
    ("copies", "axis"), [(0, 0), (1, 0), (3, 0), (3, 1), (2, None)]
)
def test_input_whose_length_is_known_only_at_run_time(
    device, function, options, dtype, copies, axis
):
    def of_positives(x):
        keys = tf.gather(x - 1, tf.where(x > 0)[:, 0])
        if copies:
            keys = tf.stack([keys + i for i in range(copies)], 0 if axis else 1)
        return function(keys, axis=axis, **options)

    x = tf.constant([-4, 5, -1, 2, 2, -3, 5], dtype)
    assert_same_bits(xla(of_positives, x), of_positives(x))


@pytest.mark.parametrize("dtype", strategies.FLOATS, ids=lambda dtype: dtype.name)
@pytest.mark.parametrize(
    ("axis", "size"), [(None, None), (None, 7), (0, 4), (1, None), (1, 4)]
)
def test_nans_and_subnormals_keep_their_bits(device, dtype, axis, size):
    sign, infinity = np.array([-0.0, np.inf], dtype.as_numpy_dtype).view(
        f"u{dtype.size}"
    )
    bits = np.array([[infinity, 0, 0], [sign | infinity, sign, sign]], sign.dtype)
    x = (bits + np.uint8([[1, 1, 2], [3, 0, 1]])).view(dtype.as_numpy_dtype)
    options = {"axis": axis, "size": size, "fill_value": x[1, 0, ...] if size else None}
    actual = xla(tf_unique.unique_all, tf.constant(x), **options)
    assert_same_bits(actual, reference.unique_all(x, **options))


def test_one_call_feeds_another(device):
    def twice(x):
        return tf_unique.unique_all(tf_unique.unique(x).y // 2, sorted=True)

    x = tf.constant([9, 4, 9, 5, 1])
    assert_same_bits(xla(twice, x), twice(x))


def test_a_function_traced_for_xla_also_runs_outside_it(device):
    inner = tf.function(counts)
    x = tf.constant([3, 1, 3])
    assert xla(inner, x).numpy().tolist() == inner(x).numpy().tolist() == [2, 1]


def test_a_trace_made_outside_xla_says_what_to_do(device):
    inner = tf.function(counts)
    x = tf.constant([3, 1, 3])
    inner(x)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"jit_compile.*portable"):
        xla(inner, x)


def test_both_ways_out_work(device):
    x = tf.constant([3, 1, 3])
    compiled, portable = tf.function(counts, jit_compile=True), tf.function(counts)
    with tf_unique.portable():
        portable(x)
    compiled(x)
    for inner in (compiled, portable):
        assert xla(inner, x).numpy().tolist() == [2, 1]


@pytest.mark.parametrize(
    ("function", "x", "message"),
    [
        (lambda x: tf_unique.unique(["a"]), [1], "dtype string"),
        (tf_unique.unique, [1j], "dtype complex128"),
        (tf_unique.unique_per_row, [[1]], "unique_per_row"),
        (tf_unique.unique_across_replicas, [1], "unique_across_replicas"),
    ],
)
def test_what_xla_cannot_do_is_refused_while_tracing(function, x, message):
    with pytest.raises(ValueError, match=f"XLA cannot.*{message}.*jit_compile=False"):
        xla(function, x)


def test_automatic_clustering_passes_over_the_ops():
    run_python(
        """
        import tensorflow as tf, tf_unique
        clustered = tf.function(lambda x: tf_unique.unique(x * 2 + 1, size=2).y * 3 - 1)
        for _ in range(4):
            assert clustered(tf.constant([1, 1, 2])).numpy().tolist() == [8, 14]
        """,
        TF_XLA_FLAGS="--tf_xla_auto_jit=2 --tf_xla_cpu_global_jit "
        "--tf_xla_min_cluster_size=1",
    )
