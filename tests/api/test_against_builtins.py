"""Large inputs, with TensorFlow's own kernels as the oracle."""

import numpy as np
import pytest
import tensorflow as tf
from reference import assert_same_bits
from strategies import SEED

import tf_unique

KEYS = 300_000  # Enough for threads and partitions.


def make_vectors(random):
    zipf = (KEYS ** random.random(KEYS)).astype(np.int64)
    distinct = random.integers(-(2**63), 2**63, KEYS)
    return {
        "few": distinct[zipf % 100],
        "zipf": distinct[zipf],
        "dense": random.integers(-KEYS // 10, KEYS // 10, KEYS, np.int32),
        "distinct": distinct,
        "sorted": np.sort(distinct[zipf]),
        "outlier": np.append(zipf, 2**62),
        "changing": np.append(zipf % 7, distinct),
        "bytes": zipf.astype(np.uint8),
        "floats": random.normal(size=KEYS).astype(np.float32)[zipf],
        "words": np.char.add(b"w", zipf.astype(bytes)),
        "urls": np.char.add(b"https://example.org/a/long/path/", zipf.astype(bytes)),
    }


VECTORS = make_vectors(np.random.default_rng(SEED))


@pytest.mark.parametrize("algorithm", ["auto", "hash", "sort"])
@pytest.mark.parametrize("name", VECTORS)
def test_elements(run, name, algorithm):
    x = tf.constant(VECTORS[name])
    with tf.device("CPU:0"):
        expected = tf.unique_with_counts(x)
    assert_same_bits(
        run(tf_unique.unique_with_counts, x, algorithm=algorithm), expected
    )


@pytest.mark.parametrize("dtype", [np.uint8, np.int64, np.float32, bytes])
@pytest.mark.parametrize(
    ("shape", "axis"), [([3], 0), ([40], 0), ([3], 1), ([40], 1), ([3, 5], 1)]
)
def test_slices(run, dtype, shape, axis):
    random = np.random.default_rng(SEED)
    pool = random.integers(0, 20, [5000, *shape]).astype(dtype)
    x = tf.constant(np.moveaxis(pool[random.integers(5000, size=40_000)], 0, axis))
    expected = tf.raw_ops.UniqueWithCountsV2(x=x, axis=[axis])
    assert_same_bits(run(tf_unique.unique_with_counts_v2, x, axis=axis), expected)


@pytest.mark.parametrize("name", ["zipf", "dense", "floats", "urls"])
def test_sorted_values(run, name):
    expected = tf.constant(np.unique(VECTORS[name]))
    assert_same_bits(run(tf_unique.unique_values, VECTORS[name], sorted=True), expected)


def test_short_and_huge_rows_together(run):
    lengths = [3, 0, 100_000, *[5] * 200, 150_000, 700, 0]
    x = tf.RaggedTensor.from_row_lengths(VECTORS["zipf"][: sum(lengths)], lengths)
    y, idx, count = run(tf_unique.unique_per_row, x)
    for row in range(len(lengths)):
        expected = tf.unique_with_counts(x[row])
        assert_same_bits((y[row], idx[row], count[row]), expected)
