"""XLA's CUDA handler runs the kernels on the stand-in, by way of xla_bridge.cc."""

import pytest
from processes import run_python

PRELUDE = """
import counts, numpy as np, switches, tensorflow as tf, tf_unique
switches.apply()

def counted(function, *inputs):
    with tf.device("CPU:0"):
        inputs = [tf.constant(value) for value in inputs]
        compiled = tf.function(function, jit_compile=True)
        with counts.counting() as counted:
            results = compiled(*inputs)
    assert counted.launches > 0
    return results, counted
"""


def run_on_the_handler(code):
    run_python(PRELUDE + code, TF_UNIQUE_TEST_SWITCH="cuda handler")


def test_it_gives_the_built_ins_results_and_never_waits():
    run_on_the_handler(
        """
x = np.random.default_rng(0).integers(3, size=[4, 500])
for keep in (lambda x: x, lambda x: tf.boolean_mask(x, x[0] > 0, axis=1)):
    result, cost = counted(lambda x: tf_unique.unique_v2(keep(x), axis=1), x)
    assert cost.waits == 0
    with tf.device("CPU:0"):
        expected = tf.raw_ops.UniqueV2(x=keep(x), axis=[1])
    assert all(map(np.array_equal, result, expected))
"""
    )


def test_freed_scratch_is_used_again():
    run_on_the_handler(
        """
x = np.random.default_rng(0).integers(2**62, size=20_000)
_, cost = counted(lambda x: tf_unique.unique(x, sorted=True), x)
# The sort takes 24 bytes a key beside `first`, which takes 4. Without reuse the table
# before it and the new ids after it would add 12.
assert cost.xla_scratch_bytes < 34 * len(x), cost
"""
    )


@pytest.mark.parametrize(
    "files", [["properties", "index_of"], ["reduce", "per_row"]], ids="-".join
)
def test_the_drawn_cases(run_pytest, files):
    run_pytest("cuda handler", "xla and not portable and not gpu", files, share=0.5)
