"""Vocabularies under ParameterServerStrategy, with real processes on this machine."""

import json

import pytest
from processes import free_addresses, run_python, start_python

import tf_unique

SERVER = """
    import json, sys, tensorflow as tf
    cluster, job, task = json.loads(sys.argv[1]), sys.argv[2], int(sys.argv[3])
    if job == "worker" or sys.argv[4] == "False":
        import tf_unique
    tf.distribute.Server(cluster, job, task, "grpc").join()
"""
COORDINATOR = """
import copy, json, os, signal, sys, time
import keras, numpy as np, tensorflow as tf, tf_unique
cluster, worker_pids = json.loads(sys.argv[1]), json.loads(sys.argv[2])
os.chdir(sys.argv[3])
# At its exit, the coordinator would wait for the killed worker to come back.
sys.excepthook = lambda *error: (sys.__excepthook__(*error), os._exit(1))
resolver = tf.distribute.cluster_resolver.SimpleClusterResolver(
    tf.train.ClusterSpec(cluster), rpc_layer="grpc"
)
strategy = tf.distribute.ParameterServerStrategy(resolver)
coordinator = tf.distribute.coordinator.ClusterCoordinator(strategy)
"""
VOCABULARIES = """
with strategy.scope():
    sharded = tf_unique.ShardedVocabulary(tf.int64, 6)
    plain = tf_unique.Vocabulary(tf.int64)
    lookup = tf_unique.layers.Lookup(5000)
checkpoint = tf.train.Checkpoint(sharded=sharded, plain=plain, lookup=lookup)
servers = [shard.resource_handle.device for shard in sharded._shards]
assert all("/job:ps/" in server for server in servers), servers
assert len({*servers}) == len(cluster["ps"]), servers

@tf.function
def ids_of(keys):
    return sharded.index_of(keys), plain.index_of(keys), lookup(keys)
"""
TRAIN = """
@tf.function
def step(seed):
    def on_replica():
        keys = tf.random.stateless_uniform([500], [seed, 0], 0, 3000, tf.int64) * 2**33
        ids = sharded.add(keys).idx, plain.add(keys).idx, lookup(keys, training=True)
        return keys, *ids
    return strategy.run(on_replica)

steps = [coordinator.schedule(step, (tf.constant(seed),)) for seed in range(60)]
steps[10].fetch()
os.kill(worker_pids[0], signal.SIGKILL)
steps += [coordinator.schedule(step, (tf.constant(seed),)) for seed in range(60, 80)]
coordinator.join()

def result(number):
    try:
        return steps[number].fetch()
    except tf.errors.OpError:  # It lay on the killed worker. The keys are as before.
        return coordinator.schedule(step, (tf.constant(number),)).fetch()

keys, *ids = map(np.concatenate, zip(*map(result, range(len(steps)))))
distinct, counts = np.unique(keys, return_counts=True)
assert "/job:ps/" in lookup._keys.vocabulary.resource_handle.device
for given, now in zip(ids, ids_of(keys)):
    assert np.array_equal(given, now) and len(np.unique(given)) == len(distinct)
assert sharded.size() == plain.size() == len(distinct)
assert np.array_equal(sharded.keys_of(ids[0]), keys)
# A step that is run again counts again.
assert np.all(sharded.counts_of(sharded.index_of(distinct)) >= counts)
assert len(sharded.most_common(5).keys) == 5
checkpoint.write(f"{sys.argv[3]}/checkpoint")
tf.saved_model.save(tf.train.Checkpoint(seen=tf_unique.Vocabulary(tf.int64)), "model")
with strategy.scope():
    copies = [copy.deepcopy(plain), *copy.deepcopy(sharded)._shards]
    for each in [*copies, tf.saved_model.load(f"{sys.argv[3]}/model").seen]:
        assert "/job:ps/" in each.resource_handle.device, each.resource_handle.device
assert np.array_equal(copies[0].index_of(keys), ids[1])
np.save("ids", [keys, *ids])
"""
RESTORE = """
checkpoint.read(f"{sys.argv[3]}/checkpoint")
keys, *ids = np.load("ids.npy")
for given, now in zip(ids, coordinator.schedule(ids_of, (tf.constant(keys),)).fetch()):
    assert np.array_equal(given, now)
"""


def run_on_a_cluster(code, folder, workers, servers, is_stock=False):
    addresses = free_addresses(workers + servers)
    cluster = {"worker": addresses[:workers], "ps": addresses[workers:]}
    processes = [
        start_python(
            SERVER,
            json.dumps(cluster),
            job,
            task,
            is_stock,
            GRPC_FAIL_FAST="use_caller",
        )
        for job in cluster
        for task in range(len(cluster[job]))
    ]
    pids = [process.pid for process in processes[:workers]]
    script = folder / "coordinator.py"
    script.write_text(f"{COORDINATOR}{code}print('Done.', flush=True)\nos._exit(0)")
    try:
        output = run_python(
            "import runpy, sys; runpy.run_path(sys.argv.pop())",
            *(json.dumps(cluster), pids, folder, script),
            GRPC_FAIL_FAST="use_caller",
        )
        assert "Done." in output
    finally:
        for process in processes:
            process.kill()
            process.communicate()


@pytest.mark.slow
def test_workers_agree_survive_a_kill_and_restore_onto_other_servers(tmp_path):
    run_on_a_cluster(VOCABULARIES + TRAIN, tmp_path, workers=2, servers=2)
    for servers in (1, 3):
        run_on_a_cluster(VOCABULARIES + RESTORE, tmp_path, workers=1, servers=servers)


COMPILE_REMOTELY = """
    import json, sys, tensorflow as tf, tf_unique
    cluster = tf.train.ClusterSpec(json.loads(sys.argv[1]))
    tf.config.experimental_connect_to_cluster(cluster)
    compiled = tf.function(lambda x: tf_unique.unique(x).idx, jit_compile=True)
    with tf.device("/job:worker/task:0/device:CPU:0"):
        step = tf.function(lambda x: compiled(x))
        print("Gives", step(tf.constant([7, 5, 7])).numpy())
"""


@pytest.mark.slow
@pytest.mark.parametrize("follows_the_advice", [False, True])
def test_a_worker_without_the_xla_library_says_what_to_run(follows_the_advice):
    cluster = json.dumps({"worker": free_addresses(1)})
    start = "tf_unique.accelerate_xla()" if follows_the_advice else ""
    server = f"""
        import json, tensorflow as tf, tf_unique
        {start}
        tf.distribute.Server({cluster}, "worker", 0, "grpc").join()
    """
    if not follows_the_advice:  # As if the import had found no second library.
        library = f"tf.load_op_library({tf_unique.library_path()!r})"
        server = server.replace(", tf_unique", f"; {library}")
    worker = start_python(server)
    try:
        output = run_python(COMPILE_REMOTELY, cluster, succeeds=follows_the_advice)
    finally:
        worker.kill()
        worker.communicate()
    advice = "accelerate_xla() first, in the process that runs the op: in a cluster"
    assert ("Gives [0 1 0]" if follows_the_advice else advice) in output


TRAIN_AND_REFRESH = """
from tf_unique.optimizers import Adagrad, LazyAdam
with strategy.scope():
    words = tf_unique.layers.Lookup(3, key_dtype="int64")
    embedding = keras.layers.Embedding(3, 1, "ones")
    embedding.build([None])
    optimizers = LazyAdam(0.25), Adagrad(0.25, initial_accumulator_value=0.0)
    for optimizer in optimizers:
        optimizer.build(embedding.weights)

def rows_of(keys):
    return embedding(words(keys)).numpy().round(3).ravel().tolist()

def train(optimizer, keys):
    def on_replica():
        with tf.GradientTape() as tape:
            loss = tf.reduce_sum(embedding(words(keys, training=True)))
        optimizer.apply(tape.gradient(loss, embedding.weights), embedding.weights)
    coordinator.schedule(tf.function(lambda: strategy.run(on_replica)))
    coordinator.join()

train(optimizers[0], [7, 7, 7])
train(optimizers[1], [5, 5, 7, 9])
assert rows_of([7, 5, 9]) == [0.5, 0.75, 0.75], rows_of([7, 5, 9])
assert words.refresh([9, 5, 9], embedding.weights).numpy().tolist() == [1]
assert "/job:ps/" in words._keys.vocabulary.resource_handle.device
on_a_worker = coordinator.schedule(tf.function(lambda: words([9, 5, 7])))
assert np.array_equal(on_a_worker.fetch(), [1, 2, 0])
assert rows_of([9]) == [0.75]
"""


@pytest.mark.slow
def test_the_optimizers_and_refresh(tmp_path):
    run_on_a_cluster(TRAIN_AND_REFRESH, tmp_path, workers=1, servers=2)


TRAIN_A_BAG = """
with strategy.scope():
    bag = tf_unique.layers.EmbeddingBag(4, 1, "sum", mask_zero=True)
    bag.build(None)
    bag.set_weights([np.float32([[1], [2], [4], [8]])])
    optimizer = tf_unique.optimizers.Adagrad(0.5, initial_accumulator_value=0.0)
    optimizer.build(bag.weights)

def on_replica():
    with tf.GradientTape() as tape:
        sums = bag(tf.constant([[2, 2, 0], [1, 2, 0]]))
    optimizer.apply(tape.gradient(sums, bag.weights), bag.weights)
    return sums

step = tf.function(lambda: strategy.run(on_replica))
assert np.array_equal(coordinator.schedule(step).fetch(), [[8], [6]])
np.testing.assert_allclose(bag.get_weights()[0][:, 0], [1, 1.5, 3.5, 8], 1e-6)
"""


@pytest.mark.slow
def test_an_embedding_bag_trains_on_a_server_without_this_library(tmp_path):
    run_on_a_cluster(TRAIN_A_BAG, tmp_path, workers=1, servers=1, is_stock=True)
