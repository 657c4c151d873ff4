"""unique_across_replicas equals one call on all replicas' keys."""

import contextlib
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from hypothesis import given, settings
from hypothesis import strategies as st
from processes import finish, start_python
from reference import assert_same_bits

import tf_unique


@pytest.fixture(scope="session")
def strategy():
    """One for the process, as a second's collectives would clash with the first's."""
    return tf.distribute.MirroredStrategy(["CPU:0", "CPU:1", "CPU:2"])


def on_each_replica(strategy, function, inputs, in_graph):
    values = strategy.experimental_distribute_values_from_function(
        lambda context: inputs[context.replica_id_in_sync_group]
    )

    def run(values):
        return strategy.experimental_local_results(strategy.run(function, (values,)))

    return (tf.function(run) if in_graph else run)(values)


@pytest.mark.parametrize("dtype", strategies.ALL)
@settings(max_examples=1 + settings().max_examples // 50)
@given(data=st.data())
def test_mirrored(strategy, dtype, data):
    lengths = data.draw(st.lists(st.sampled_from([9, 4, 0]), min_size=3, max_size=3))
    axis = data.draw(st.sampled_from([0, -1, None]))
    shape = (2, sum(lengths)) if axis == -1 else (sum(lengths), 2)
    x = data.draw(strategies.arrays(dtype, shape))
    options = data.draw(strategies.options(dtype))
    ends = np.cumsum(lengths)[:-1]
    results = on_each_replica(
        strategy,
        lambda mine: tf_unique.unique_across_replicas(mine, axis, **options),
        [tf.constant(part, dtype) for part in np.split(x, ends, axis or 0)],
        in_graph=data.draw(st.booleans()),
    )
    y, _, idx, count = reference.unique_all(x, axis, **options)
    for result, own_idx in zip(results, np.split(idx, ends)):
        assert_same_bits(result, (y, own_idx, count))


def test_shapes_are_kept_and_there_is_no_gradient(strategy):
    def step(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y, idx, _ = tf_unique.unique_across_replicas(x, axis=1)
        assert (y.shape[0], idx.shape) == (2, [3])
        assert tape.gradient(y, x) is None
        return y

    results = on_each_replica(strategy, step, [tf.ones([2, 3])] * 3, in_graph=True)
    assert [y.shape for y in results] == [[2, 1]] * 3
    assert step(tf.ones([2, 3])).shape == [2, 1]


def test_portable(strategy):
    inputs = [tf.constant(keys) for keys in ([b"a", b""], [b"b"], [b"a"])]
    with tf_unique.portable():
        results = on_each_replica(
            strategy, tf_unique.unique_across_replicas, inputs, True
        )
    assert [result.idx.numpy().tolist() for result in results] == [[0, 1], [2], [0]]


def test_outside_run_it_is_one_replica(strategy):
    with strategy.scope():
        assert tf_unique.unique_across_replicas([4, 4]).count.numpy().tolist() == [2]


WORKER = """
import os, pathlib, sys, time
import tensorflow as tf, tf_unique

strategy = tf.distribute.MultiWorkerMirroredStrategy()
me = int(sys.argv[1])
for dtype, keys, y, idx, count in [
    (tf.int64, ([7, 5, 7, 2**40], [5]), [7, 5, 2**40], ([0, 1, 0, 2], [1]), [2, 2, 1]),
    (tf.string, ([], [b"ab", b"", b"ab"]), [b"ab", b""], ([], [0, 1, 0]), [2, 1]),
    (tf.complex64, ([1j], [2j, 1j]), [1j, 2j], ([0], [1, 0]), [2, 1]),
    (tf.bool, ([], []), [], ([], []), []),
]:
    def run(x):
        return strategy.run(tf_unique.unique_across_replicas, (x,))

    for call in (run, tf.function(run)):
        result = call(tf.constant(keys[me], dtype))
        assert [t.numpy().tolist() for t in result] == [y, idx[me], count], result

# A worker's server must outlive the other's last request.
pathlib.Path(sys.argv[2], str(me)).touch()
while len(os.listdir(sys.argv[2])) < 2:
    time.sleep(0.05)
"""


def free_loopback_addresses(count):
    with contextlib.ExitStack() as stack:
        servers = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0)))
            for _ in range(count)
        ]
        return [f"127.0.0.1:{server.getsockname()[1]}" for server in servers]


def test_two_workers(tmp_path):
    cluster = {"worker": free_loopback_addresses(2)}
    workers = [
        start_python(
            WORKER,
            index,
            tmp_path,
            TF_CONFIG=json.dumps(
                {"cluster": cluster, "task": {"type": "worker", "index": index}}
            ),
            CUDA_VISIBLE_DEVICES="",
            no_grpc_proxy="127.0.0.1",
        )
        for index in range(2)
    ]
    try:
        with ThreadPoolExecutor() as pool:  # Neither may block on a full pipe.
            endings = [pool.submit(finish, worker) for worker in workers]
        failures = [str(end.exception()) for end in endings if end.exception()]
        assert not failures, "\n".join(failures)
    finally:
        for worker in workers:
            worker.kill()
