"""XLA calls the kernels, with no switch where there are only CPUs."""

import argparse
import inspect
import shutil

import numpy as np
import pytest
import reference
import tensorflow as tf
from processes import run_python
from reference import assert_same_bits
from routes import xla

import tf_unique
from _tf_unique_build import cache, op_library

pytestmark = pytest.mark.xla
only_cpus = pytest.mark.skipif(
    bool(tf.config.list_physical_devices("GPU")), reason="there is a GPU"
)


def calls_kernels(function, *inputs):
    compiled = tf.function(function, jit_compile=True)
    return '"tf_unique"' in compiled.experimental_get_compiler_ir(*inputs)("hlo")


@pytest.mark.quick
def test_a_new_trace_calls_the_kernels_unless_it_is_portable(device):
    x = tf.constant([3, 1, 3])
    assert calls_kernels(lambda x: tf_unique.unique(x), x)
    with tf_unique.portable():
        assert not calls_kernels(lambda x: tf_unique.unique(x), x)


@pytest.mark.quick
def test_a_function_first_traced_outside_xla(device):
    inner = tf.function(lambda x, axis: tf_unique.unique_all(x, axis, sorted=True))
    outer = tf.function(lambda x, axis: inner(x, axis), jit_compile=True)
    x = tf.constant([[3.0, 1, 3], [2, 2, 2]])
    for axis in map(tf.constant, (0, 1, -1)):
        expected = inner(x, axis)
        assert_same_bits(outer(x, axis), expected)


@pytest.mark.quick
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
@pytest.mark.slow
def test_with_accelerate_builtins_in_either_order(order):
    switches = "".join(f"tf_unique.accelerate_{name}()\n" for name in order * 2)
    run_python(
        f"import numpy as np, tensorflow as tf, tf_unique\n{switches}{STOCK_OPS}"
    )


def test_stock_ops_stay_stock_without_accelerate_builtins():
    assert not calls_kernels(lambda x: tf.unique(x), tf.constant([1, 1]))


@pytest.mark.slow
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


EARLIER_TRACE = """
import os, sys, tensorflow as tf, tf_unique
inner, x = tf.function(tf_unique.unique), tf.constant([4, 4])
inner(x)
earlier = tf.function(lambda x: inner(x).y, jit_compile=True)
new = tf.function(lambda x: tf_unique.unique(x).y, jit_compile=True)
"""


@only_cpus
@pytest.mark.slow
def test_a_new_process_needs_no_switch():
    tf_unique.library_path(xla=True)
    run_python(
        EARLIER_TRACE
        + """
assert earlier(x).numpy().tolist() == [4]
assert '"tf_unique"' in new.experimental_get_compiler_ir(x)("hlo")
tf_unique.accelerate_builtins()
stock = tf.function(lambda x: tf.unique(x), jit_compile=True)
assert '"tf_unique"' in stock.experimental_get_compiler_ir(x)("hlo")
"""
    )


@pytest.fixture
def cache_without_xla(tmp_path):
    shutil.copy(tf_unique.library_path(), tmp_path)
    return tmp_path


@only_cpus
@pytest.mark.slow
@pytest.mark.compiles
def test_only_the_first_trace_under_xla_builds_its_library(cache_without_xla):
    output = run_python(
        EARLIER_TRACE
        + """
import pytest, shutil
from _tf_unique_build import op_library
with pytest.raises(tf.errors.InvalidArgumentError, match="accelerate_xla"):
    earlier(x)
op_library._build = lambda _, to: print("Built.") or shutil.copy(sys.argv[1], to)
assert '"tf_unique"' in new.experimental_get_compiler_ir(x)("hlo")
assert tf.function(lambda x: inner(x).y, jit_compile=True)(x).numpy().tolist() == [4]
""",
        tf_unique.library_path(xla=True),
        TF_UNIQUE_CACHE=cache_without_xla,
    )
    assert output.count("Built.") == 1 and "compiling" not in output


@only_cpus
@pytest.mark.slow
@pytest.mark.compiles
@pytest.mark.parametrize("fault", ["no compiler", "no library"])
def test_a_fault_of_the_xla_library_only_slows_xla(
    cache_without_xla, monkeypatch, fault
):
    monkeypatch.setenv("TF_UNIQUE_CACHE", str(cache_without_xla))
    if fault == "no library":
        name = op_library.library_name(op_library.XLA)
        cache.add(name, lambda target: target.write_text("junk"))
    output = run_python(
        EARLIER_TRACE + "assert new(x).numpy().tolist() == [4]", CXX="no-such-compiler"
    )
    assert ("cannot load" if fault == "no library" else "no-such-compiler") in output
    assert output.count("many times slower") == 1


@pytest.mark.slow
def test_columns_of_real_text_in_a_function_under_xla_and_reloaded(device, tmp_path):
    words = np.array(inspect.getsource(argparse).split())
    ids = tf_unique.unique(words).idx.numpy()
    x = tf.constant(np.stack([ids[:-2], ids[1:-1], ids[2:]]))
    module, signature = tf.Module(), [tf.TensorSpec([3, None], tf.int32)]
    module.plain, module.compiled = (
        tf.function(lambda x: tf_unique.unique_v2(x, 1)[:], signature, jit_compile=jit)
        for jit in (False, True)
    )
    tf.saved_model.save(module, tmp_path)
    assert tf_unique.custom_ops_in(tmp_path) == ["TfUnique>UniqueV2"]
    assert '"tf_unique"' in module.compiled.experimental_get_compiler_ir(x)("hlo")
    with tf.device("CPU:0"):
        expected = tuple(tf.raw_ops.UniqueV2(x=x, axis=[1]))
    for model in (module, tf.saved_model.load(tmp_path)):
        assert_same_bits((model.plain(x), model.compiled(x)), (expected, expected))
