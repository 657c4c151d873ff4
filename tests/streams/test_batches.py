"""drop_duplicates knows batches by how they were made, and keeps them full."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tf_unique import drop_duplicates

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
    "two sizes": (lambda d: d.batch(3).concatenate(d.batch(2)), SHRUNK),
    "padded_batch": (lambda d: d.padded_batch(3), SHRUNK),
    "buckets": (lambda d: d.bucket_by_sequence_length(tf.size, [9], [3, 3]), SHRUNK),
    "windows": (lambda d: d.window(3).flat_map(lambda window: window.batch(3)), None),
    "unbatch": (lambda d: d.batch(1).batch(3).unbatch(), None),
    "zip with records": (lambda d: Dataset.zip((d.batch(3), d.map(tf.range))), None),
}


@pytest.mark.parametrize("step", STEPS)
def test_the_steps_tell_whether_elements_are_batches(step):
    make, expected = STEPS[step]
    if expected is not None:
        assert lists(drop_duplicates(make(numbers()))) == expected
        return
    with pytest.raises(ValueError, match="Pass batched"):
        drop_duplicates(make(numbers()))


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


def test_batches_that_a_map_has_grown_are_split():
    doubled = numbers().batch(2).map(lambda x: tf.concat([x, x + 10], 0))
    assert lists(drop_duplicates(doubled)) == [[7, 5], [17, 15], [9, 19], [2, 12]]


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


def test_every_epoch_of_fit_sees_every_record():
    class Counting(keras.Model):
        def train_step(self, ids):
            seen.assign_add(tf.size(ids))
            return {"ids": tf.size(ids)}

        def call(self, ids):
            return ids

    seen, model = tf.Variable(0), Counting()
    ids = Dataset.from_tensor_slices(np.arange(600) % 150).shuffle(600, seed=0)
    model.compile("sgd")
    model.fit(drop_duplicates(ids.batch(4)), epochs=6, shuffle=False, verbose=0)
    assert int(seen) == 6 * 150
