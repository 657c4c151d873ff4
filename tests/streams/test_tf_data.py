"""drop_duplicates and a Vocabulary go through tf.data as TensorFlow's own do."""

import os
import random
import signal
import threading

import numpy as np
import pytest
import strategies
import tensorflow as tf
from processes import finish, start_python

from tf_unique import Vocabulary, drop_duplicates

Dataset = tf.data.Dataset
experimental = tf.data.experimental
KEYS = np.random.default_rng(0).integers(40, size=200)
DEDUPS = {
    "records": drop_duplicates,
    "batches": lambda records: drop_duplicates(
        records.batch(7), batched=True
    ).unbatch(),
    "keyed": lambda records: drop_duplicates(
        records, lambda x: tf.range(x), batched=False
    ),
}
each_dedup = pytest.mark.parametrize("dedup", DEDUPS)


def with_options(dataset, **values):
    options = tf.data.Options()
    for name, value in values.items():
        *path, last = name.split("__")
        setattr(getattr(options, *path) if path else options, last, value)
    return dataset.with_options(options)


def checkpointed(dataset, folder):
    first, second = iter(dataset), iter(dataset)
    front = [next(first) for _ in range(9)]
    path = tf.train.Checkpoint(it=first).write(f"{folder}/it")
    next(second)
    tf.train.Checkpoint(it=second).read(path).assert_consumed()
    return [*front, *second]


def saved_and_loaded(dataset, folder):
    dataset.save(str(folder))
    return Dataset.load(str(folder))


def serialized(dataset, _):
    variant = tf.raw_ops.DatasetFromGraph(graph_def=dataset._as_serialized_graph())
    return experimental.from_variant(variant, dataset.element_spec)


def in_a_saved_model(dataset, folder):
    module = tf.Module()
    module.dataset = dataset
    module.run = tf.function(lambda: module.dataset.batch(999).get_single_element(), [])
    tf.saved_model.save(module, folder)
    return tf.saved_model.load(folder).run()


def distributed(dataset, _):
    strategy = tf.distribute.MirroredStrategy(["CPU:0", "CPU:1"])
    batches = strategy.experimental_distribute_dataset(dataset.batch(4))
    return [x for batch in batches for part in batch.values for x in part]


def served(dataset, _):
    service = experimental.service
    dispatcher = service.DispatchServer()
    worker = service.WorkerServer(
        service.WorkerConfig(dispatcher.target.split("://")[1])
    )
    elements = [
        *dataset.apply(service.distribute("parallel_epochs", dispatcher.target))
    ]
    del worker
    return elements


def auto_sharded(dataset, _):
    from tensorflow.python.data.experimental.ops.distribute import _AutoShardDataset

    policy = experimental.AutoShardPolicy.DATA
    by_element = with_options(
        dataset, experimental_distribute__auto_shard_policy=policy
    )
    return _AutoShardDataset(by_element, 2, 1)


STEPS = {
    "repeat": lambda d, _: d.repeat(2).prefetch(3),
    "zip": lambda d, _: Dataset.zip((d, d.skip(1))).map(tf.subtract),
    "cache": lambda d, _: d.cache().repeat(2),
    "shuffle": lambda d, _: d.shuffle(9, seed=1).shard(2, 1),
    "window": lambda d, _: d.window(3).flat_map(lambda window: window.take(2)),
    "interleave": lambda d, _: Dataset.range(2).interleave(lambda _: d, 2, 1, 2),
    "rebatch": lambda d, _: d.batch(5).rebatch(3).unbatch(),
    "parallel map": lambda d, _: d.map(tf.square, tf.data.AUTOTUNE),
    "reduce": lambda d, _: [tf.function(lambda: d.reduce(np.int64(0), tf.add))()],
    "no optimizations": lambda d, _: with_options(
        d,
        autotune__enabled=False,
        experimental_optimization__apply_default_optimizations=False,
    ),
    "private threads": lambda d, _: with_options(
        d, threading__private_threadpool_size=1, threading__max_intra_op_parallelism=1
    ),
    "snapshot": lambda d, folder: d.snapshot(
        str(folder), shard_func=lambda x: x * 0
    ).repeat(2),
    "save": saved_and_loaded,
    "checkpoint": checkpointed,
    "checkpoint with buffers": lambda d, folder: checkpointed(d.prefetch(8), folder),
    "checkpoint that ignores state": lambda d, folder: checkpointed(
        with_options(
            d,
            experimental_external_state_policy=experimental.ExternalStatePolicy.IGNORE,
        ),
        folder,
    ),
    "graph": serialized,
    "saved model": in_a_saved_model,
    "distribute": distributed,
    "auto shard": auto_sharded,
    "service": served,
}


def run_step(step, dataset, folder):
    return [int(x) for x in STEPS[step](dataset, folder)]


@each_dedup
@pytest.mark.parametrize("step", STEPS)
def test_it_equals_dataset_unique(tmp_path, step, dedup):
    records = Dataset.from_tensor_slices(KEYS)
    expected = run_step(step, records.unique(), tmp_path / "stock")
    assert run_step(step, DEDUPS[dedup](records), tmp_path / "ours") == expected


@pytest.mark.parametrize("step", sorted(STEPS.keys() - {"saved model"}))
def test_a_lookup_equals_that_of_a_hash_table(tmp_path, step):
    known = np.arange(0, 40, 2)
    vocabulary = Vocabulary(tf.int64)
    table = tf.lookup.experimental.MutableHashTable(tf.int64, tf.int64, -1)
    table.insert(known, vocabulary.add(known).idx)
    records = Dataset.from_tensor_slices(KEYS)
    expected = run_step(step, records.map(table.lookup), tmp_path / "stock")
    assert (
        run_step(step, records.map(vocabulary.index_of), tmp_path / "ours") == expected
    )


def test_what_would_lose_the_seen_keys_is_refused(tmp_path):
    records = Dataset.from_tensor_slices(KEYS)
    symbolic = with_options(
        drop_duplicates(records), experimental_symbolic_checkpoint=True
    )
    with pytest.raises(tf.errors.UnimplementedError, match="symbolic"):
        checkpointed(symbolic, tmp_path)
    # Its `add` would run ahead of the consumer.
    seen = Vocabulary(tf.int64)
    with pytest.raises(tf.errors.FailedPreconditionError, match="stateful"):
        checkpointed(records.map(lambda x: seen.add(x).idx), tmp_path)


def test_shards_of_files_let_no_repeat_through(tmp_path):
    for name in "ab":
        (tmp_path / name).write_text("x\ny\n")
    lines = tf.data.TextLineDataset([str(tmp_path / name) for name in "ab"])
    assert [x.numpy() for x in auto_sharded(drop_duplicates(lines), None)] == [b"y"]


def test_a_search_without_end_can_be_cancelled():
    iterator = iter(drop_duplicates(Dataset.from_tensors(7).repeat()).prefetch(1))
    assert next(iterator) == 7
    holder = [iterator]
    del iterator
    ending = threading.Thread(target=holder.clear, daemon=True)
    ending.start()
    ending.join(600)
    assert not ending.is_alive()


JOB = """
    import os, sys, numpy as np, tensorflow as tf, tf_unique
    os.chdir(sys.argv[1])
    lines = tf.data.TextLineDataset("lines").batch(50).prefetch(8)
    iterator = iter(tf_unique.drop_duplicates(lines, batched=True).prefetch(8))
    written = tf.Variable(0, dtype=tf.int64)
    checkpoint = tf.train.Checkpoint(iterator=iterator, written=written)
    manager = tf.train.CheckpointManager(checkpoint, "checkpoints", max_to_keep=2)
    manager.restore_or_initialize()
    with open("firsts", "ab", buffering=0) as output:
        output.truncate(int(written))
        for step, batch in enumerate(iterator):
            written.assign_add(output.write(b"".join(batch.numpy() + b"\\n")))
            if step % 7 == 6:
                manager.save()
            print("step", flush=True)
"""


@pytest.mark.slow
def test_a_job_that_is_killed_resumes_with_each_record_once(tmp_path):
    draws = random.Random(strategies.SEED)
    lines = [f"line {draws.randrange(30_000)}\n" for _ in range(40_000)]
    (tmp_path / "lines").write_text("".join(lines))
    for _ in range(3):
        job, steps = start_python(JOB, tmp_path), draws.randrange(8, 40)
        while steps and (line := job.stdout.readline()):
            steps -= line == "step\n"
        os.kill(job.pid, signal.SIGKILL)
        job.communicate()
        assert job.returncode == -signal.SIGKILL
    finish(start_python(JOB, tmp_path))
    assert (tmp_path / "firsts").read_text() == "".join(dict.fromkeys(lines))
