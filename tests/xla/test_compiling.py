"""What is particular to XLA. The property tests cover its results."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from processes import run_python
from reference import assert_same_bits
from routes import ROUTES, xla

import tf_unique

pytestmark = pytest.mark.xla


def counts(x):
    return tf_unique.unique_with_counts(x).count


def test_counts(device, backend):
    assert xla(counts, [3, 1, 3, 2]).numpy().tolist() == [2, 1, 1]


@pytest.mark.parametrize("width", [16, 17, 40])
def test_rows_beyond_what_some_xla_sorts_at_once(device, backend, width):
    x = np.eye(width, dtype=np.int32)[[-1, 0, -1]]
    assert xla(tf_unique.unique_v2, x, axis=0).idx.numpy().tolist() == [0, 1, 0]


def test_nested_functions_and_control_flow(device, backend):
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
    device, backend, function, options, dtype, copies, axis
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
def test_nans_and_subnormals_keep_their_bits(device, backend, dtype, axis, size):
    sign, infinity = np.array([-0.0, np.inf], dtype.as_numpy_dtype).view(
        f"u{dtype.size}"
    )
    bits = np.array([[infinity, 0, 0], [sign | infinity, sign, sign]], sign.dtype)
    x = (bits + np.uint8([[1, 1, 2], [3, 0, 1]])).view(dtype.as_numpy_dtype)
    options = {"axis": axis, "size": size, "fill_value": x[1, 0, ...] if size else None}
    actual = xla(tf_unique.unique_all, tf.constant(x), **options)
    assert_same_bits(actual, reference.unique_all(x, **options))


@pytest.mark.xfail(
    tf.__version__ >= "2.18",
    strict=True,
    raises=AssertionError,
    reason="XLA copies it as float32",
)
def test_thin_bfloat16_keeps_its_bits(backend):
    x = np.uint16([[0x7F81], [1], [0xFF83]]).view(tf.bfloat16.as_numpy_dtype)
    with tf.device("CPU:0"):
        actual = xla(tf_unique.unique_all, tf.constant(x), axis=0)
    assert_same_bits(actual, reference.unique_all(x, 0))


@pytest.mark.parametrize("route", ["xla", "xla without dimensions"])
@pytest.mark.parametrize("shape", [(0,), (3, 0), (0, 3), (2, 0, 2)], ids=str)
@pytest.mark.parametrize("options", [{}, {"sorted": True}, {"size": 2}], ids=str)
def test_empty_shapes(device, backend, route, shape, options):
    x = np.zeros(shape, np.float32)
    actual = ROUTES[route](tf_unique.unique_all, x, axis=0, **options)
    assert_same_bits(actual, reference.unique_all(x, 0, **options))


@pytest.mark.parametrize("options", [{}, {"sorted": True}], ids=str)
def test_constant_input(device, backend, options):
    x = np.float32([[1, 2], [1, 2], [0, 1]])
    compiled = tf.function(
        lambda: tf_unique.unique_all(x, 0, **options), jit_compile=True
    )
    assert_same_bits(compiled(), reference.unique_all(x, 0, **options))


@pytest.mark.parametrize(
    ("x", "axis"),
    [([[1, 1, 2]], 2), ([[1, 1, 2]], -3), ([1, 1], 1), ([[1]], [0, 1]), ([[1]], [])],
)
@pytest.mark.parametrize("shape_is_known", [True, False])
def test_a_wrong_axis_in_a_tensor(device, backend, x, axis, shape_is_known):
    inputs = tf.constant(x), tf.constant(axis, tf.int32)
    signature = None if shape_is_known else [tf.TensorSpec(None, tf.int32)] * 2
    compiled = tf.function(tf_unique.unique_v2, signature, jit_compile=True)
    with pytest.raises((tf.errors.InvalidArgumentError, ValueError), match=r"axis|1-D"):
        compiled(*inputs)


@pytest.mark.parametrize("axis", [0, -1])
@pytest.mark.parametrize("size", [None, 3])
def test_a_right_axis_in_a_tensor(device, backend, axis, size):
    x = np.float32([[1, 1, 2], [1, 1, 2]])
    compiled = tf.function(tf_unique.unique_all, jit_compile=True)
    actual = compiled(x, tf.constant(axis), size=size)
    assert_same_bits(actual, reference.unique_all(x, axis, size=size))


def test_a_wrong_rank_that_tracing_cannot_see(device, backend):
    compiled = tf.function(tf_unique.unique, [tf.TensorSpec(None)], jit_compile=True)
    assert compiled([1.0, 1.0]).idx.numpy().tolist() == [0, 0]
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"x.must.be.1.D"):
        compiled([[1.0, 1.0]])


@pytest.mark.parametrize("axis", [0, 1, None])
def test_the_gradient_of_input_whose_length_is_known_only_at_run_time(
    device, backend, axis
):
    def gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            kept = tf.gather(x, tf.where(x[:, 0] > 0)[:, 0])
            loss = tf.reduce_sum(tf_unique.unique_values(kept, axis) ** 2)
        return tf.convert_to_tensor(tape.gradient(loss, x))

    x = tf.constant([[1.0, 1, 2], [-1, 4, 4], [1, 1, 2], [3, 3, 1]])
    assert_same_bits(xla(gradient, x), gradient(x))


def test_the_gradient_of_an_embedding_over_ragged_ids(device, backend):
    table = tf.Variable(tf.ones([10, 2]))

    def gradient(ids):
        with tf.GradientTape() as tape:
            y, idx = tf_unique.unique(ids.flat_values)
            loss = tf.reduce_sum(tf.gather(tf.gather(table, y), idx))
        return tf.convert_to_tensor(tape.gradient(loss, table))[:, 0]

    ids = tf.ragged.constant([[1, 9, 1], [], [4, 1]], tf.int64)
    assert xla(gradient, ids).numpy().tolist() == [0, 3, 0, 0, 1, 0, 0, 0, 0, 1]


def test_one_call_feeds_another(device, backend):
    def twice(x):
        return tf_unique.unique_all(tf_unique.unique(x).y // 2, sorted=True)

    x = tf.constant([9, 4, 9, 5, 1])
    assert_same_bits(xla(twice, x), twice(x))


def test_a_function_traced_for_xla_also_runs_outside_it(device, backend):
    inner = tf.function(counts)
    x = tf.constant([3, 1, 3])
    assert xla(inner, x).numpy().tolist() == inner(x).numpy().tolist() == [2, 1]


@pytest.mark.parametrize(
    ("function", "x", "message"),
    [
        (lambda x: tf_unique.unique(["a"]), [1], "dtype string"),
        (tf_unique.portable()(tf_unique.unique), [1j], "dtype complex128"),
        (tf_unique.unique_per_row, [[1]], "unique_per_row"),
        (tf_unique.unique_across_replicas, [1], "unique_across_replicas"),
    ],
)
def test_what_xla_cannot_do_is_refused_while_tracing(function, x, message):
    with pytest.raises(ValueError, match=f"XLA cannot.*{message}.*jit_compile=False"):
        xla(function, x)


@pytest.mark.slow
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
