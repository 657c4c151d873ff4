"""Many calls at once, and calls from inside TensorFlow's own threads."""

import os
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import tensorflow as tf
from processes import run_python
from reference import assert_same_bits

import tf_unique

INPUTS = [np.random.default_rng(i).integers(0, 4**i, 100_000) << 20 for i in range(12)]


def test_many_threads_call_one_function(device):
    traced = tf.function(
        tf_unique.unique_with_counts, input_signature=[tf.TensorSpec([None], tf.int64)]
    )

    def call(x):
        with tf.device(device + ":0"):
            return traced(x)

    expected = [tf.unique_with_counts(x) for x in INPUTS]
    with ThreadPoolExecutor(16) as pool:
        for result, wanted in zip(pool.map(call, INPUTS * 20), expected * 20):
            assert_same_bits(result, wanted)


@pytest.mark.parametrize("threads_per_op", [1, 8])
def test_a_parallel_dataset_map(threads_per_op):
    options = tf.data.Options()
    options.threading.max_intra_op_parallelism = threads_per_op
    dataset = tf.data.Dataset.from_tensor_slices(np.stack(INPUTS)).repeat(4)
    dataset = dataset.map(tf_unique.unique, num_parallel_calls=16).with_options(options)
    assert_same_bits(list(dataset), tuple(tf.unique(x) for x in INPUTS * 4))


@pytest.mark.slow
@pytest.mark.parametrize("threads", [1, 64])
def test_any_size_of_pool(threads):
    run_python(
        """
        import numpy as np, tensorflow as tf, tf_unique
        x = np.random.default_rng(0).integers(0, 300_000, 1_000_000)
        for keys in (x, x << 30, x.astype(bytes)):
            for ours, stock in zip(
                tf_unique.unique_with_counts(keys), tf.unique_with_counts(keys)
            ):
                np.testing.assert_array_equal(ours, stock)
        """,
        TF_NUM_INTRAOP_THREADS=threads,
    )


def resident_bytes():
    with open("/proc/self/statm") as statm:
        return int(statm.read().split()[1]) * os.sysconf("SC_PAGESIZE")


@pytest.mark.slow
def test_100_000_calls_leak_nothing(device):
    inputs = [tf.constant(INPUTS[3][:200]), tf.constant(INPUTS[3][:200].astype(bytes))]

    def call(times):
        for i in range(times):
            tf_unique.unique_all(inputs[i % 2], sorted=i % 3 == 0)

    call(5_000)
    before = resident_bytes()
    call(100_000)
    # The smallest block that malloc hands out takes 32 bytes.
    assert resident_bytes() - before < 100_000 * 16
