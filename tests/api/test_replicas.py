"""A call across replicas equals one call on all replicas' keys."""

import contextlib
import functools
import json
import socket
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import reference
import tensorflow as tf
from drawing import for_all
from hypothesis import strategies as st
from processes import finish, run_python, start_python
from reference import assert_same_bits

import tf_unique

CUTS = [(0, 2), (2, 2), (2, 5)]  # Of five keys, for three replicas.


def on_each_replica(strategy, function, in_graph):
    """Returns a function of a list, which has an input for each replica."""

    def run(values):
        return strategy.experimental_local_results(strategy.run(function, (values,)))

    run = tf.function(run) if in_graph else run
    return lambda inputs: run(
        strategy.experimental_distribute_values_from_function(
            lambda context: inputs[context.replica_id_in_sync_group]
        )
    )


@pytest.mark.parametrize(
    "route", [pytest.param("eager", marks=pytest.mark.slow), "graph"]
)
@pytest.mark.medium
def test_mirrored(strategy, route):
    def check(drawn):
        draw, options = drawn.draw, drawn.options
        lengths = draw(st.lists(st.sampled_from([9, 4, 0]), min_size=3, max_size=3))
        axis = draw(st.sampled_from([0, -1, None]))
        ends = np.cumsum(lengths)[:-1]
        call = on_each_replica(
            strategy,
            lambda mine: tf_unique.unique_across_replicas(mine, axis, **options),
            in_graph=route == "graph",
        )
        for x in drawn.arrays((2, sum(lengths)) if axis == -1 else (sum(lengths), 2)):
            parts = np.split(x, ends, axis or 0)
            results = call([tf.constant(part, drawn.dtype) for part in parts])
            y, _, idx, count = reference.unique_all(x, axis, **options)
            for result, own_idx in zip(results, np.split(idx, ends)):
                assert_same_bits(result, (y, own_idx, count))

    for_all(route, check, share=0.05)


def test_records(strategy):
    x = {
        "user": np.array([b"a", b"b", b"a", b"a", b""], object),
        "place": np.float32([[0, 1], [0, 1], [-0.0, 1], [np.nan, 1], [0, 1]]),
    }
    parts = [{k: tf.constant(v[a:b]) for k, v in x.items()} for a, b in CUTS]
    call = functools.partial(tf_unique.unique_across_replicas, sorted=True)
    y, _, idx, count = reference.unique_all(x, sorted=True)
    for result, (a, b) in zip(on_each_replica(strategy, call, True)(parts), CUTS):
        assert_same_bits(result, (y, idx[a:b], count))


@pytest.mark.parametrize(
    "route", [pytest.param("eager", marks=pytest.mark.slow), "graph"]
)
@pytest.mark.medium
def test_a_vocabulary_gets_every_replicas_keys_once(strategy, route):
    def check(drawn):
        key_shape = drawn.draw(st.sampled_from([(), (2,), (0,)]))
        spec = {"a": tf.TensorSpec(key_shape, drawn.dtype), "b": tf.bool}
        options = {
            "equal_nan": drawn.options["equal_nan"],
            "max_size": drawn.draw(st.none() | st.integers(0, 9)),
        }
        with strategy.scope():
            shared = tf_unique.Vocabulary(spec, **options)
        alone = tf_unique.Vocabulary(spec, **options)
        call = on_each_replica(strategy, shared.add_across_replicas, route == "graph")
        for a in drawn.arrays((5, 2, *key_shape)):
            x = {"a": tf.constant(a, drawn.dtype), "b": drawn.array(tf.bool, (5, 2))}
            parts = [{k: tf.constant(v)[i:j] for k, v in x.items()} for i, j in CUTS]
            for result, part in zip(call(parts), parts):
                assert_same_bits(result, alone.add(part))
            assert_same_bits(shared.keys(), alone.keys())
            assert_same_bits(shared.counts(), alone.counts())

    for_all(route, check, share=0.05)


def test_a_lookup_layer_trains_on_replicas(strategy):
    with strategy.scope():
        lookup = tf_unique.layers.Lookup(10)
    inputs = [tf.ragged.constant(rows) for rows in ([[7], [5]], [[5, 9]], [[], [4]])]
    step = functools.partial(lookup, training=True)
    results = on_each_replica(strategy, step, in_graph=True)(inputs)
    assert [r.to_list() for r in results] == [[[1], [2]], [[2, 3]], [[], [4]]]


def test_shapes_are_kept_and_there_is_no_gradient(strategy):
    def step(x):
        with tf.GradientTape() as tape:
            tape.watch(x)
            y, idx, _ = tf_unique.unique_across_replicas(x, axis=1)
        assert (y.shape[0], idx.shape) == (2, [3])
        assert tape.gradient(y, x) is None
        return y

    results = on_each_replica(strategy, step, in_graph=True)([tf.ones([2, 3])] * 3)
    assert [y.shape for y in results] == [[2, 1]] * 3
    assert step(tf.ones([2, 3])).shape == [2, 1]


def test_portable(strategy):
    inputs = [tf.constant(keys) for keys in ([b"a", b""], [b"b"], [b"a"])]
    with tf_unique.portable():
        results = on_each_replica(strategy, tf_unique.unique_across_replicas, True)(
            inputs
        )
    assert [result.idx.numpy().tolist() for result in results] == [[0, 1], [2], [0]]


def test_outside_run_it_is_one_replica(strategy):
    with strategy.scope():
        assert tf_unique.unique_across_replicas([4, 4]).count.numpy().tolist() == [2]


@pytest.mark.slow
def test_counts_beyond_int32():
    """A failed step aborts the strategy's collectives, so it has its own process."""
    run_python(
        """
        import pytest, tensorflow as tf, tf_unique
        from tf_unique._replicas import exchange
        (cpu,) = tf.config.list_physical_devices("CPU")
        two = [tf.config.LogicalDeviceConfiguration()] * 2
        tf.config.set_logical_device_configuration(cpu, two)
        strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])

        def as_if_each_key_were_many(replicas, vectors, real=exchange.all_gather):
            lengths, counts, elements = real(replicas, vectors)
            return lengths, counts * 2**30, elements

        def count(out_idx):
            arguments = ([7], None, out_idx)
            result = strategy.run(tf_unique.unique_across_replicas, arguments)
            return strategy.experimental_local_results(result)[0].count

        exchange.all_gather = as_if_each_key_were_many
        assert tf.function(count)(tf.int64).numpy().tolist() == [2**31]
        with pytest.raises(tf.errors.InvalidArgumentError, match="must be tf.int64"):
            tf.function(count)(tf.int32)
        """
    )


@pytest.mark.slow
def test_parameter_servers_are_refused():
    run_python(
        """
        import sys, pytest, tensorflow as tf, tf_unique
        cluster = tf.train.ClusterSpec({"worker": [sys.argv[1]], "ps": [sys.argv[2]]})
        servers = [tf.distribute.Server(cluster, job, 0) for job in cluster.jobs]
        resolver = tf.distribute.cluster_resolver.SimpleClusterResolver
        strategy = tf.distribute.ParameterServerStrategy(
            resolver(cluster, rpc_layer="grpc")
        )
        add = tf_unique.Vocabulary(tf.int64).add_across_replicas
        for call in (tf_unique.unique_across_replicas, add):
            step = tf.function(lambda: strategy.run(call, ([7],)))
            with pytest.raises(ValueError, match="under ParameterServerStrategy"):
                step.get_concrete_function()
        """,
        *free_loopback_addresses(2),
        CUDA_VISIBLE_DEVICES="",
        no_grpc_proxy="127.0.0.1",
    )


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

with strategy.scope():
    vocabulary = tf_unique.Vocabulary(tf.string)

def add(x):
    return strategy.run(vocabulary.add_across_replicas, (x,))

for call, keys, idx, is_first in [
    (add, (["a", "b"], ["b", "c", "c"]), ([0, 1], [1, 2, 2]), ([1, 1], [0, 1, 0])),
    (tf.function(add), ([], ["d", "a"]), ([], [3, 0]), ([], [1, 0])),
]:
    result = call(tf.constant(keys[me], tf.string))
    assert [t.numpy().tolist() for t in result] == [idx[me], is_first[me]], result
assert vocabulary.keys().numpy().tolist() == [b"a", b"b", b"c", b"d"]
assert vocabulary.counts().numpy().tolist() == [2, 2, 2, 1]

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


@pytest.mark.medium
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
