"""drop_duplicates on many workers, in several passes, and on very many keys."""

import json

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from processes import finish, free_addresses, run_python, start_python
from tensorflow.python.data.experimental.ops.distribute import _AutoShardDataset

from tf_unique import drop_duplicates

Dataset = tf.data.Dataset
Policy = tf.data.experimental.AutoShardPolicy


def positions(dataset):
    return [int(at) for _, places in dataset for at in tf.reshape(places, [-1])]


@given(st.data(), st.sampled_from(strategies.ALL), st.booleans(), st.booleans())
def test_shards_give_each_key_once_between_them(data, dtype, equal_nan, digest):
    x = data.draw(
        strategies.arrays(dtype, (20, *data.draw(st.sampled_from([(), (2,)]))))
    )
    stream = Dataset.from_tensor_slices((tf.constant(x, dtype), tf.range(20)))
    count, kept = data.draw(st.integers(1, 3)), []
    for index in range(count):
        size = data.draw(st.integers(0, 9))
        kept += positions(
            drop_duplicates(
                stream.batch(size) if size else stream,
                lambda x, _: x,
                batched=size > 0,
                **{"equal_nan": equal_nan, "shard": (count, index), "digest": digest},
            )
        )
    assert sorted(kept) == reference.unique_all(x, 0, equal_nan=equal_nan)[1].tolist()


@pytest.mark.parametrize(
    "columns",
    [
        (["ab", "a"], ["c", "bc"]),
        ([["ab", "c"], ["a", "bc"]],),
        ([[1], [1, 0], [], [0]],),
        ([[1, 2], [1]], [[3], [2, 3]]),
        ([[[1], [2]], [[1, 2]], [[]], [], [[], []]],),
        ([[""], [], ["", ""]],),
    ],
    ids=str,
)
def test_a_digest_covers_the_bounds(columns):
    key = tuple(map(tf.ragged.constant, columns))
    stream = Dataset.from_tensor_slices((key, tf.range(len(columns[0])))).repeat(2)
    kept = drop_duplicates(
        stream.ragged_batch(3), lambda key, _: key, batched=True, digest=True
    )
    assert positions(kept) == [*range(len(columns[0]))]


def test_the_hash_is_murmurhash3_of_the_documented_bytes():
    mmh3 = pytest.importorskip("mmh3")
    texts = [bytes(range(size)) for size in range(0, 200, 3)]
    for index in range(5):
        stream = Dataset.from_tensor_slices(texts).batch(9)
        kept = drop_duplicates(stream, batched=True, shard=(5, index)).unbatch()
        framed = (
            b"".join(
                [len(t).to_bytes(8, "little"), t, (len(t) + 8).to_bytes(8, "little")]
            )
            for t in texts
        )
        shards = [mmh3.hash64(each, signed=False)[0] % 5 for each in framed]
        expected = [text for text, shard in zip(texts, shards) if shard == index]
        assert [*kept.as_numpy_iterator()] == expected


@pytest.mark.parametrize(
    "other",
    [{}, {"shard": (2, 0)}, {"shard": (3, 1)}, {"shard": (2, 1), "digest": True}],
)
def test_a_checkpoint_needs_the_same_shard_and_digest(tmp_path, other):
    def state(**options):
        return tf.train.Checkpoint(
            it=iter(drop_duplicates(Dataset.range(99), **options))
        )

    path = state(shard=(2, 1)).write(str(tmp_path / "it"))
    with pytest.raises(
        tf.errors.OpError, match=r"shard=\(2, 1\) and digest=False, but"
    ):
        state(**other).read(path)


def test_a_checkpoint_of_other_keys_is_refused(tmp_path):
    def state(key):
        iterator = iter(drop_duplicates(Dataset.range(999), key, batched=False))
        next(iterator)
        return tf.train.Checkpoint(it=iterator)

    path = state(lambda x: x).write(str(tmp_path / "it"))
    with pytest.raises(tf.errors.OpError, match="dtypes and shapes of this dataset"):
        state(lambda x: tf.stack([x, x])).read(path)


def with_policy(dataset, policy):
    options = tf.data.Options()
    options.experimental_distribute.auto_shard_policy = policy
    return dataset.with_options(options)


def test_automatic_sharding_needs_a_choice():
    def second_of_two(dataset):
        return [int(x) for x in _AutoShardDataset(dataset, 2, 1)]

    numbers = Dataset.from_tensor_slices([7, 5, 7, 9, 4])
    with pytest.raises(tf.errors.OpError, match=r"Pass it shard=\(workers, index\)"):
        second_of_two(drop_duplicates(numbers).prefetch(1))
    assert second_of_two(drop_duplicates(with_policy(numbers, Policy.DATA))) == [5, 4]
    assert second_of_two(with_policy(drop_duplicates(numbers), Policy.DATA)) == [5, 4]
    assert second_of_two(drop_duplicates(numbers, shard=(1, 0))) == [7, 5, 9, 4]


def nested(step, **options):
    firsts = drop_duplicates(Dataset.from_tensor_slices([7, 5, 7, 9, 4]), **options)
    return getattr(Dataset.range(1), step)(lambda _: firsts)


@pytest.mark.parametrize("step", ["flat_map", "interleave"])
def test_automatic_sharding_of_an_outer_dataset_needs_a_choice_too(step):
    def second_of_two(dataset):
        return [int(x) for x in _AutoShardDataset(dataset, 2, 1)]

    with pytest.raises(tf.errors.InvalidArgumentError, match="Pass it shard="):
        second_of_two(nested(step))
    with pytest.raises(tf.errors.InvalidArgumentError, match="OFF on the outermost"):
        second_of_two(nested(step, shard=(2, 1)))
    assert second_of_two(with_policy(nested(step), Policy.DATA)) == [5, 4]
    halves = [with_policy(nested(step, shard=(2, i)), Policy.OFF) for i in range(2)]
    assert sorted(x for half in halves for x in second_of_two(half)) == [4, 5, 7, 9]


def test_a_shard_step_of_the_users_is_refused_only_after_a_shard():
    assert [int(x) for x in nested("flat_map").shard(2, 1)] == [5, 4]
    with pytest.raises(tf.errors.InvalidArgumentError, match="Remove the later"):
        list(drop_duplicates(Dataset.range(9), shard=(2, 0)).map(tf.abs).shard(2, 0))


def test_the_refusal_is_short_and_gives_no_advice_that_loses_records():
    with pytest.raises(tf.errors.InvalidArgumentError) as raised:
        list(_AutoShardDataset(drop_duplicates(Dataset.range(9)), 2, 1))
    assert len(raised.value.message) < 400 and "DATA" not in raised.value.message


@pytest.mark.medium
@pytest.mark.parametrize("shard", [None, (2, 0)])
@pytest.mark.parametrize("policy", ["FILE_OR_DATA", "DATA"])
def test_the_service_may_not_shard_by_position(policy, shard):
    service, addresses = tf.data.experimental.service, free_addresses(2)
    dispatcher = service.DispatchServer(
        service.DispatcherConfig(worker_addresses=addresses)
    )
    workers = [
        service.WorkerServer(
            service.WorkerConfig(
                dispatcher.target.split("://")[1], at, int(at.partition(":")[2])
            )
        )
        for at in addresses
    ]
    firsts = drop_duplicates(Dataset.range(200).shuffle(200), shard=shard)
    served = service.distribute(service.ShardingPolicy[policy], dispatcher.target)
    with pytest.raises(
        tf.errors.OpError, match=r"drop_duplicates (cannot be|has a shard)"
    ):
        list(firsts.apply(served))
    del workers


WORKER = """
    import json, sys, pytest, tensorflow as tf, tf_unique
    strategy = tf.distribute.MultiWorkerMirroredStrategy()
    index = strategy.cluster_resolver.task_id
    files = tf.data.Dataset.list_files(f"{sys.argv[1]}/*", shuffle=True, seed=index)
    lines = tf.data.TextLineDataset(files).batch(16)

    def read(dataset):
        batches = strategy.experimental_distribute_dataset(dataset)
        parts = (strategy.experimental_local_results(batch)[0] for batch in batches)
        return [line.decode() for part in parts for line in part.numpy()]

    with strategy.scope():
        embedding = tf.Variable(tf.zeros([9]))
    with pytest.raises(ValueError, match="refresh cannot run under MultiWorker"):
        tf_unique.layers.Lookup(9).refresh([7], embedding)
    try:
        read(tf_unique.drop_duplicates(lines, batched=True))
    except tf.errors.OpError as error:
        assert "Pass it shard=" in error.message
        own = tf_unique.drop_duplicates(lines, batched=True, shard=(2, index))
        print("Lines:", json.dumps(read(own)))
"""


@pytest.mark.slow
def test_workers_that_read_in_other_orders_lose_nothing(tmp_path):
    lines = [f"line {n}" for n in np.random.default_rng(0).integers(500, size=900)]
    for start in range(0, 900, 100):
        (tmp_path / str(start)).write_text("\n".join(lines[start : start + 100]))
    cluster = {"worker": free_addresses(2)}
    workers = [
        start_python(
            WORKER,
            tmp_path,
            TF_CONFIG=json.dumps(
                {"cluster": cluster, "task": {"type": "worker", "index": i}}
            ),
        )
        for i in range(2)
    ]
    outputs = [finish(worker).partition("Lines: ")[2] for worker in workers]
    kept = [json.loads(output.splitlines()[0]) for output in outputs]
    assert all(kept) and sorted(kept[0] + kept[1]) == sorted({*lines})


RESUME = """
    import sys, numpy as np, tensorflow as tf, tf_unique
    folder, count, form = sys.argv[1], int(sys.argv[2]), sys.argv[3]

    def keys_of(number):
        # Of 1 MiB in all, which does not compress.
        numbers = tf.random.stateless_uniform(
            [512, 256], [number, 0], None, None, tf.int64
        )
        if form == "strings":
            return tf.map_fn(tf.io.serialize_tensor, numbers, tf.string)
        return tf.RaggedTensor.from_tensor(numbers) if form == "ragged" else numbers

    order = tf.data.Dataset.from_tensor_slices([*range(count + 30), *range(count + 31)])
    firsts = tf_unique.drop_duplicates(order.map(keys_of), batched=True)
    iterator = iter(firsts)
    for _ in range(count):
        next(iterator)
    path = tf.train.Checkpoint(it=iterator).write(f"{folder}/it")
    iterator = iter(firsts)
    tf.train.Checkpoint(it=iterator).read(path)
    assert sum(1 for _ in iterator) == 31
"""


@pytest.mark.slow
@pytest.mark.parametrize("form", ["numbers", "strings", "ragged"])
def test_a_checkpoint_of_several_pages(tmp_path, form):
    run_python(RESUME, tmp_path, 30, form)


@pytest.mark.slow
@pytest.mark.release
def test_a_checkpoint_of_over_two_gibibytes(tmp_path):
    run_python(RESUME, tmp_path, 2200, "ragged")
