"""drop_duplicates is told whether elements are batches, and keeps batches full."""

import functools

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

import tf_unique

drop_duplicates = functools.partial(tf_unique.drop_duplicates, batched=True)
Dataset = tf.data.Dataset
FULL, SHRUNK = [[7, 5, 9], [2]], [[7, 5], [9], [2]]


def numbers():
    return Dataset.from_tensor_slices([7, 5, 7, 5, 9, 7, 2])


def lists(dataset):
    return [tf.nest.flatten(batch)[0].numpy().tolist() for batch in dataset]


STEPS = {
    "batch": (lambda d: d.batch(3), FULL),
    "parallel batch": (lambda d: d.batch(3, num_parallel_calls=2), FULL),
    "ragged_batch": (lambda d: d.ragged_batch(3), FULL),
    "rebatch": (lambda d: d.batch(2).rebatch(3), FULL),
    "drop_remainder": (lambda d: d.repeat(2).batch(3, drop_remainder=True), FULL),
    "maps": (lambda d: d.batch(3).map(tf.abs).map(tf.abs, 2).cache().prefetch(1), FULL),
    "choosing": (
        lambda d: (
            d.batch(3).repeat(3).shuffle(1).filter(lambda _: True).take(5).skip(0)
        ),
        FULL,
    ),
    "options": (lambda d: d.batch(3).with_options(tf.data.Options()), FULL),
    "zip": (lambda d: Dataset.zip((d.batch(3), d.batch(3))), FULL),
    "sampling": (
        lambda d: Dataset.choose_from_datasets([d.batch(3)], Dataset.range(1).repeat()),
        FULL,
    ),
    "twice": (lambda d: drop_duplicates(d.batch(3)), FULL),
    "two sizes": (lambda d: d.batch(3).concatenate(d.batch(2)), FULL),
    "padded_batch": (lambda d: d.padded_batch(3), FULL),
    "buckets": (lambda d: d.bucket_by_sequence_length(tf.size, [9], [3, 3]), FULL),
    "windows": (lambda d: d.window(3).flat_map(lambda window: window.batch(3)), FULL),
    "interleave": (lambda d: Dataset.range(1).interleave(lambda _: d.batch(3)), FULL),
    "generator": (
        lambda d: Dataset.from_generator(
            d.batch(3).as_numpy_iterator,
            output_signature=tf.TensorSpec([None], "int32"),
        ),
        FULL,
    ),
    "the short one first": (lambda d: d.take(1).batch(3).concatenate(d.batch(3)), FULL),
}


@pytest.mark.parametrize("step", STEPS)
def test_batches_are_full_whatever_made_them(step):
    make, expected = STEPS[step]
    assert lists(drop_duplicates(make(numbers()))) == expected
    with pytest.raises(ValueError, match=r"batched=True\).*batched=False\)"):
        tf_unique.drop_duplicates(make(numbers()))


def test_blocks_of_tokens_are_records():
    blocks = Dataset.from_tensor_slices([1, 2, 1, 1, 2, 1, 2, 2, 3]).batch(3)
    for dataset in (blocks, blocks.batch(1).map(lambda batch: batch[0])):
        with pytest.raises(ValueError, match="could be one record or a batch"):
            tf_unique.drop_duplicates(dataset)
        kept = drop_duplicates(dataset, batched=False)
        assert lists(kept) == [[1, 2, 1], [2, 2, 3]]


def test_the_key_decides_whether_to_ask_and_not_the_element():
    numbered = numbers().batch(3).enumerate()
    with pytest.raises(ValueError, match="could be one record or a batch"):
        tf_unique.drop_duplicates(numbered, lambda _, batch: batch)
    kept = tf_unique.drop_duplicates(numbered, lambda i, _: i % 2)
    assert lists(kept) == [0, 1]


def with_a_shape(x):
    x.set_shape([None, 2])
    return x


@pytest.mark.parametrize("key", [None, lambda x: x])
@pytest.mark.parametrize("step", ["sampling", "set_shape"])
def test_shapes_that_only_python_knows(step, key):
    pairs = numbers().map(lambda x: tf.stack([x, x])).batch(3)
    if step == "sampling":
        pairs = Dataset.sample_from_datasets([pairs, pairs], seed=0)
    else:
        vague = pairs.map(lambda x: tf.numpy_function(np.copy, [x], tf.int32))
        pairs = vague.map(with_a_shape)
    kept = np.concatenate(lists(drop_duplicates(pairs, key))).tolist()
    assert sorted(kept) == [[2, 2], [5, 5], [7, 7], [9, 9]]


def test_each_row_shape_keeps_its_own_size_across_a_checkpoint(tmp_path):
    sizes = [(4, 1), (2, 2), (1, 1), (1, 1), (3, 1), (1, 2), (1, 2), (1, 2)]
    batches = Dataset.from_tensor_slices(sizes).enumerate()
    batches = batches.map(
        lambda i, n: (9 * i + tf.range(n[0], dtype="int64"), tf.zeros(n))
    )
    kept = drop_duplicates(batches, lambda ids, _: ids)
    before, after = iter(kept), iter(kept)
    front = [next(before), next(before)]
    path = tf.train.Checkpoint(it=before).write(str(tmp_path / "it"))
    tf.train.Checkpoint(it=after).read(path)
    shapes = [rows.shape for _, rows in [*front, *after]]
    assert shapes == [(4, 1), (2, 2), (4, 1), (1, 1), (2, 2), (1, 2)]


def test_the_last_batch_is_kept_and_has_no_static_size():
    ragged = numbers().map(lambda x: (x, tf.range(x))).repeat(3)
    kept = drop_duplicates(ragged.ragged_batch(3, drop_remainder=True))
    assert [spec.shape[0] for spec in kept.element_spec] == [None, None]
    assert lists(kept) == FULL


def record_of(x):
    """It has a part of each kind, which all follow from the id."""
    at = tf.range(tf.cast(x % 4, tf.int64))
    return {
        "id": x,
        "name": tf.strings.as_string([x, -x], width=30),
        "empty": tf.zeros([0]),
        "tokens": tf.range(x % 3),
        "nested": tf.RaggedTensor.from_row_lengths(tf.fill([x % 4, 2], x), [0, x % 4]),
        "tags": tf.SparseTensor(at[:, None], tf.strings.as_string(at + 1), [4]),
    }


def as_lists(part):
    part = tf.sparse.to_dense(part) if isinstance(part, tf.SparseTensor) else part
    return part.to_list() if hasattr(part, "to_list") else part.numpy().tolist()


@given(st.lists(st.integers(0, 25), max_size=60), st.integers(1, 12), st.integers(0, 4))
def test_it_equals_batching_afterwards_across_a_checkpoint(
    tmp_path_factory, ids, size, steps
):
    def batches(ids):
        records = Dataset.from_tensor_slices(np.int32(ids)).map(record_of)
        return records.ragged_batch(size)

    kept = drop_duplicates(batches(ids), lambda batch: batch["id"])
    before, after = iter(kept), iter(kept)
    front = [batch for _, batch in zip(range(steps), before)]
    path = str(tmp_path_factory.mktemp("it") / "it")
    tf.train.Checkpoint(it=after).read(tf.train.Checkpoint(it=before).write(path))
    expected = [*batches([*dict.fromkeys(ids)])]
    assert tf.nest.map_structure(as_lists, [*front, *after]) == tf.nest.map_structure(
        as_lists, expected
    )


def test_the_ragged_fields_of_an_extension_type_follow_their_keys():
    class Document(tf.experimental.BatchableExtensionType):
        id: tf.Tensor
        words: tf.RaggedTensor

    def document(x):
        return x, Document(x, tf.ragged.stack([tf.range(x % 3)]))

    batches = numbers().map(document).batch(3, drop_remainder=True).take(1)
    ((_, first),) = drop_duplicates(batches, lambda x, _: x)
    assert first.id.numpy().tolist() == [7, 5]
    assert first.words.to_list() == [[[0]], [[0, 1]]]


def test_batches_that_a_map_has_grown_stay_whole():
    doubled = numbers().batch(2).map(lambda x: tf.concat([x, x + 10], 0))
    assert lists(drop_duplicates(doubled)) == [[7, 5, 17, 15], [9, 19, 2, 12]]


def test_rows_of_another_shape_end_a_batch():
    padded = numbers().batch(3).map(lambda x: (x, tf.sequence_mask(x)))
    assert lists(drop_duplicates(padded, lambda x, _: x)) == SHRUNK


def test_rows_that_wait_outlast_an_error():
    def check(x):
        tf.debugging.assert_none_equal(x, 9)
        return x

    assert lists(drop_duplicates(numbers().batch(3).map(check)).ignore_errors()) == [
        [7, 5, 2]
    ]


@pytest.mark.parametrize(
    "batch",
    [lambda d: d.batch(4), lambda d: d.window(4).flat_map(lambda w: w.batch(4))],
)
def test_every_epoch_of_fit_sees_every_record(batch):
    class Counting(keras.Model):
        def train_step(self, ids):
            seen.assign_add(tf.size(ids))
            return {"ids": tf.size(ids)}

        def call(self, ids):
            return ids

    seen, model = tf.Variable(0), Counting()
    ids = Dataset.from_tensor_slices(np.arange(600) % 150).shuffle(600, seed=0)
    model.compile("sgd")
    model.fit(drop_duplicates(batch(ids)), epochs=6, shuffle=False, verbose=0)
    assert int(seen) == 6 * 150
