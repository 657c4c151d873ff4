"""Huge requests and lack of memory get clear errors, and the next call works."""

import subprocess
from pathlib import Path

import numpy as np
import pytest
import tensorflow as tf
from processes import run_python

import tf_unique


@pytest.mark.medium
def test_huge_requests_under_a_cap_on_memory():
    run_python(
        """
        import os, resource
        import pytest, tensorflow as tf
        from tf_unique import unique, unique_per_row, unique_v2, unique_values

        many = tf.zeros([2**31], tf.bool)
        fewer = many[: 2**30]
        # One string repeats, or else y would share the memory of x.
        texts = tf.strings.as_string(tf.range(10**6) % 999_999, width=1000)
        unique(tf.range(100_000))  # Starts the threads.
        pages = int(open("/proc/self/statm").read().split()[0])
        cap = pages * os.sysconf("SC_PAGESIZE") + 2**29
        resource.setrlimit(resource.RLIMIT_AS, (cap, cap))

        def empty(*shape):
            return tf.reshape(tf.zeros([0]), tf.constant(shape, tf.int64))

        invalid = tf.errors.InvalidArgumentError
        exhausted = tf.errors.ResourceExhaustedError
        # Padding is refused before it has filled the memory.
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        with pytest.raises(exhausted):
            unique(["a"], size=10**6, fill_value="a" * 1000)
        assert resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - peak < 2**17  # KiB

        at_once = "needs more than the .* bytes of memory"
        row = tf.zeros([1, cap // 2**30 + 1], tf.uint8)
        for call, error, message in [
            (lambda: unique(many), invalid, "at most 2147483647 keys.*2147483648"),
            (lambda: unique_per_row(tf.reshape(many, [2, -1])), invalid, "at most"),
            (lambda: unique_v2(empty(2**40, 0), 0), invalid, "at most"),
            (lambda: unique_v2(empty(0, 2**40), 0, size=2**30), invalid, "size must"),
            (lambda: unique_v2(empty(0, 2**32), 0, size=2**30), exhausted, at_once),
            (lambda: unique_v2(row, 0, size=2**30), exhausted, at_once),
            (lambda: unique_v2([["a"] * 999], 0, size=2**30), exhausted, at_once),
            (lambda: unique([1], size=2**31 - 1), exhausted, None),
            (lambda: unique(["a"], size=2**31 - 1), exhausted, None),
            # TensorFlow's first wait for memory maps some, or else aborts. So that
            # comes before the strings, which use up the address space.
            (lambda: unique(fewer), exhausted, None),
            (lambda: unique(texts), exhausted, None),
            (lambda: unique_values(fewer, algorithm="sort"), exhausted, None),
            (lambda: unique_per_row(empty(2**40, 0)), exhausted, at_once),
            (lambda: unique_per_row(empty(2**63 - 1, 0)), exhausted, None),
        ]:
            with pytest.raises(error, match=message):
                call()
            assert unique([4, 4]).y.numpy().tolist() == [4]
        assert unique_v2(empty(0, 2**40, 2**40), 0).y.shape == [0, 2**40, 2**40]
        assert unique_v2(empty(2**50, 3, 0), 1).y.shape == [2**50, 1, 0]
        """,
        CUDA_VISIBLE_DEVICES="",
    )


@pytest.mark.parametrize(
    ("shape", "options", "message"),
    [
        ([2**16, 2**15], {}, "at most 2147483647 keys"),
        ([0, 2**40], {"axis": 0, "size": 2**30}, "size must leave y with fewer"),
    ],
)
def test_huge_shapes_are_refused_while_tracing(shape, options, message):
    traced = tf.function(lambda x: tf_unique.unique_v2(x, **options))
    with pytest.raises(ValueError, match=message):
        traced.get_concrete_function(tf.TensorSpec(shape))


@pytest.mark.slow
@pytest.mark.parametrize("axis", [0, 1])
def test_more_than_2_to_the_31_elements_in_fewer_slices(device, axis):
    x = np.zeros([2**16 + 8, 2**15], np.uint8)
    x[-1, -1] = 1  # Only an offset beyond 32 bits finds it.
    y, indices, _, counts = tf_unique.unique_all(x, axis)
    last = x.shape[axis] - 1
    assert (indices.numpy().tolist(), counts.numpy().tolist()) == ([0, last], [last, 1])
    np.testing.assert_array_equal(y, x.take([0, last], axis))


@pytest.mark.gpu
def test_lack_of_gpu_memory():
    if reason := tf_unique.why_no_gpu():
        pytest.skip(reason)
    with tf.device("GPU:0"):
        with pytest.raises(tf.errors.ResourceExhaustedError):
            tf_unique.unique_v2(tf.zeros([1, 2**10]), axis=0, size=2**30)
        assert tf_unique.unique([4.0, 4.0]).y.numpy().tolist() == [4]


@pytest.mark.compiles
def test_a_failure_at_each_allocation_in_turn(tmp_path):
    shim = tmp_path / "failing_allocator.so"
    source = Path(__file__).parents[1] / "support/failing_allocator.cc"
    flags = ["-std=c++17", "-shared", "-fPIC", "-Wno-deprecated-declarations"]
    subprocess.run(["g++", *flags, source, "-o", shim], check=True)
    run_python(
        """
        import ctypes, gc, itertools, sys
        import numpy as np, tensorflow as tf, tf_unique

        shim = ctypes.CDLL(sys.argv[1])
        countdown = ctypes.c_long.in_dll(shim, "allocations_until_failure")
        maps = [line for line in open("/proc/self/maps") if "libtf_unique" in line]
        bounds = [int(end, 16) for line in maps for end in line.split()[0].split("-")]
        (ctypes.c_size_t * 2).in_dll(shim, "library_range")[:] = bounds[0], bounds[-1]

        def fail_each_allocation(call):
            expected, errors = tf.nest.flatten(call()), 0
            for failing in itertools.count():
                countdown.value = failing
                try:
                    result = tf.nest.flatten(call())
                except tf.errors.ResourceExhaustedError:
                    result = None
                has_failed, countdown.value = countdown.value < 0, -1
                if result is None:
                    assert has_failed
                    errors += 1
                    continue
                # A call goes on without a helper thread that it cannot start.
                for pair in zip(result, expected):
                    np.testing.assert_array_equal(*pair)
                if not has_failed:
                    return errors

        ids = np.random.default_rng(0).zipf(1.1, 100_000)
        numbers, words = tf.constant(ids), tf.constant(ids.astype(bytes))
        matrix, axis = tf.reshape(numbers, [-1, 20]), tf.constant(0)
        long = tf.constant([letter * 200_000 for letter in "abcdefghij"])
        fill, halves = long[0], tf.ones([len(ids), 2], tf.float16)
        calls = [
            lambda: tf_unique.unique_all(numbers, out_idx=tf.int64, sorted=True),
            lambda: tf_unique.unique_all(words),
            lambda: tf_unique.unique_all(matrix, axis, size=9),
            lambda: tf_unique.unique_consecutive(numbers),
            lambda: tf_unique.unique_per_row(matrix).idx,
            lambda: tf_unique.unique_reduce(numbers, (halves, words), ("sum", "last")),
            lambda: tf_unique.unique_groups(numbers, out_idx=tf.int64).positions.values,
            lambda: tf_unique.unique(long, size=20, fill_value=fill),
        ]

        # TensorFlow itself crashes if memory runs out while it slices.
        x = {"id": numbers[:40_000], "word": words[:40_000]}

        def add_and_read():
            # A call that fails must change nothing.
            vocabulary = tf_unique.Vocabulary({"id": tf.int64, "word": tf.string})
            try:
                added = vocabulary.add(x)
            except tf.errors.ResourceExhaustedError:
                assert vocabulary.size() == 0
                raise
            return added, vocabulary.keys(), vocabulary.counts()

        calls.insert(0, add_and_read)
        heap = []
        for _ in range(2):
            errors = [fail_each_allocation(call) for call in calls]
            assert min(errors) > 5 and errors[-1] > 20, errors
            gc.collect()
            heap.append(shim.HeapBytes())
        # TensorFlow keeps about 750 bytes of each failed op, its own too.
        assert heap[1] - heap[0] < 1500 * sum(errors), heap
        """,
        shim,
        LD_PRELOAD=shim,
        TF_ENABLE_ONEDNN_OPTS=0,  # Its pool would hide the large allocations.
        CUDA_VISIBLE_DEVICES="",
    )
