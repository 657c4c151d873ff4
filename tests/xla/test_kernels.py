"""What XLA gains from accelerate_xla(). test_switches.py runs these after it."""

import numpy as np
import pytest
import reference
import tensorflow as tf
from processes import run_python
from reference import assert_same_bits
from routes import xla

import tf_unique


def calls_kernels(function, *inputs):
    compiled = tf.function(function, jit_compile=True)
    return '"tf_unique"' in compiled.experimental_get_compiler_ir(*inputs)("hlo")


def test_a_new_trace_calls_the_kernels_unless_it_is_portable(device):
    x = tf.constant([3, 1, 3])
    assert calls_kernels(lambda x: tf_unique.unique(x), x)
    with tf_unique.portable():
        assert not calls_kernels(lambda x: tf_unique.unique(x), x)


def test_a_function_first_traced_outside_xla(device):
    inner = tf.function(lambda x, axis: tf_unique.unique_all(x, axis, sorted=True))
    outer = tf.function(lambda x, axis: inner(x, axis), jit_compile=True)
    x = tf.constant([[3.0, 1, 3], [2, 2, 2]])
    for axis in map(tf.constant, (0, 1, -1)):
        expected = inner(x, axis)
        assert_same_bits(outer(x, axis), expected)


def test_a_loaded_model_and_its_gradient(device, tmp_path):
    module = tf.Module()
    module.run = tf.function(
        lambda x: tf_unique.unique_values(x, axis=1), [tf.TensorSpec([2, None])]
    )
    tf.saved_model.save(module, tmp_path)
    loaded = tf.saved_model.load(tmp_path)

    def with_gradient(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y = loaded.run(x)
        return y, tape.gradient(y, x)

    y, gradient = xla(with_gradient, [[1.0, 1, 2], [5, 5, 5]])
    assert y.numpy().tolist() == [[1, 2], [5, 5]]
    assert gradient.numpy().tolist() == [[1, 0, 1], [1, 0, 1]]


@pytest.mark.parametrize("order", [(0, 2, 1), (2, 1, 0), (1, 2, 0)])
@pytest.mark.parametrize("axis", [0, 1, 2, None])
def test_any_layout_of_the_operand_and_the_result(device, order, axis):
    def between_transposes(x):
        y, idx = tf_unique.unique_v2(tf.transpose(x, order), axis, size=3)
        return tf.transpose(y), tf.transpose(idx)

    x = tf.constant(np.random.default_rng(0).integers(2, size=[2, 4, 3]))
    assert_same_bits(xla(between_transposes, x), between_transposes(x))


@pytest.mark.parametrize("axis", [0, 1, 2, None])
@pytest.mark.parametrize("size", [None, 3])
def test_every_dimension_known_only_at_run_time(device, axis, size):
    def of_a_corner(x, sizes):
        for i in range(3):
            x = tf.gather(x, tf.where(tf.range(x.shape[i]) < sizes[i])[:, 0], axis=i)
        return tf_unique.unique_all(x, axis, sorted=True, size=size)

    x = np.random.default_rng(0).integers(2, size=[4, 5, 3]).astype(np.float32)
    x[3:], x[:, 4:], x[:, :, 2:] = [np.nan] * 3  # The padding must not count.
    compiled = tf.function(of_a_corner, jit_compile=True)
    for a, b, c in [(3, 4, 2), (1, 4, 1), (2, 0, 2)]:
        expected = reference.unique_all(x[:a, :b, :c], axis, sorted=True, size=size)
        assert_same_bits(compiled(x, tf.constant([a, b, c])), expected)


@pytest.mark.parametrize("axis", [None, 1])
def test_enough_keys_for_threads(device, axis):
    x = tf.constant(np.random.default_rng(0).integers(300, size=[2, 200_000]) << 40)
    assert_same_bits(
        xla(tf_unique.unique_all, x, axis=axis), tf_unique.unique_all(x, axis)
    )


STOCK_OPS = """
zeros = tf.constant(np.float16([[0.0, -0.0, 1.0]]))

@tf.function(jit_compile=True)
def stock(x, axis):
    return [
        tf.unique(x[0]),
        tf.unique_with_counts(x[0], tf.int64),
        tf.raw_ops.UniqueV2(x=x, axis=axis),
        tf.raw_ops.UniqueWithCountsV2(x=x, axis=axis),
    ]

axis = tf.constant([1])
assert stock.experimental_get_compiler_ir(zeros, axis)("hlo").count('"tf_unique"') == 4
for result in stock(zeros, axis):
    assert result.idx.numpy().tolist() == [0, 0, 1]
    assert len(result) == 2 or result[2].numpy().tolist() == [2, 1]
"""


@pytest.mark.parametrize(
    "order", [("xla", "builtins"), ("builtins", "xla")], ids="-".join
)
def test_with_accelerate_builtins_in_either_order(order):
    switches = "".join(f"tf_unique.accelerate_{name}()\n" for name in order * 2)
    run_python(
        f"import numpy as np, tensorflow as tf, tf_unique\n{switches}{STOCK_OPS}"
    )


def test_stock_ops_stay_stock_without_accelerate_builtins():
    assert not calls_kernels(lambda x: tf.unique(x), tf.constant([1, 1]))


def test_a_host_without_the_package(tmp_path):
    module = tf.Module()
    module.run = tf.function(
        lambda x: tf_unique.unique(x).y,
        [tf.TensorSpec([None], tf.int64)],
        jit_compile=True,
    )
    tf.saved_model.save(module, tmp_path)
    assert tf_unique.custom_ops_in(tmp_path) == ["TfUnique>Unique"]
    run_python(
        """
        import sys, tensorflow as tf
        for library in sys.argv[2:]:
            tf.load_op_library(library)
        assert tf.saved_model.load(sys.argv[1]).run([4, 4]).numpy().tolist() == [4]
        assert "tf_unique" not in sys.modules
        """,
        *(tmp_path, tf_unique.library_path(), tf_unique.library_path(xla=True)),
    )


def test_jobs_that_were_first_traced_outside_xla(device):
    @tf.function
    def jobs(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            highs = tf_unique.unique_reduce(x[0], tf.transpose(x), "max").reduced
        rows = tf_unique.unique_per_row(x, size=2, sorted=True)
        return highs, tape.gradient(highs, x), tf_unique.index_of(x, x[1]), *rows

    x = tf.constant([[3.0, 1, 3], [2, 5, 1]])
    expected = jobs(x)
    assert_same_bits(xla(jobs, x), expected)
    assert calls_kernels(lambda x: tf_unique.unique_reduce(x, x), x)


def test_rows_whose_number_is_known_only_at_run_time(device):
    def masked(x):
        return tf_unique.unique_per_row(tf.boolean_mask(x, x[:, 0] > 0), size=2)

    x = tf.constant([[1, 1, 2], [0, 5, 6], [3, 3, 3]])
    assert_same_bits(xla(masked, x), masked(x))


def test_rows_whose_length_is_known_only_at_run_time_are_refused(device):
    def masked(x):
        return tf_unique.unique_per_row(tf.boolean_mask(x, x[0] > 0, axis=1), size=2)

    with pytest.raises(tf.errors.InvalidArgumentError, match=r"known.when.compiling"):
        xla(masked, [[1, 0, 2]])


def test_data_whose_length_turns_out_wrong_at_run_time(device):
    def masked(x):
        return tf_unique.unique_reduce(tf.boolean_mask(x, x > 0), x).reduced

    assert xla(masked, [2, 2, 3]).numpy().tolist() == [4, 3]
    with pytest.raises(tf.errors.OpError, match="data must have the leading"):
        xla(masked, [2, 0, 3]).numpy()
