"""drop_duplicates keeps the first record of each key in a stream."""

import numpy as np
import pytest
import reference
import strategies
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_same_bits

import tf_unique
from tf_unique import drop_duplicates

Dataset = tf.data.Dataset
NAN = float("nan")


def lists(dataset):
    def as_list(part):
        if isinstance(part, tf.SparseTensor):
            part = tf.sparse.to_dense(part)
        return part.to_list() if hasattr(part, "to_list") else part.numpy().tolist()

    return [tf.nest.map_structure(as_list, batch) for batch in dataset]


def batches_of(*batches, dtype=tf.int32):
    rows = tf.ragged.constant(batches, dtype)
    return Dataset.range(len(batches)).map(lambda i: rows[i])


@given(st.data(), st.sampled_from(strategies.ALL), st.booleans(), st.integers(1, 9))
def test_it_equals_one_unique_of_the_stream(data, dtype, equal_nan, batch_size):
    row = data.draw(st.sampled_from([(), (2,), (0,)]))
    x = data.draw(strategies.arrays(dtype, (20, *row)))
    stream = Dataset.from_tensor_slices((tf.constant(x, dtype), tf.range(20)))
    kept = drop_duplicates(
        stream.batch(batch_size), lambda x, _: x, equal_nan=equal_nan, batched=True
    )
    y, first, _, _ = reference.unique_all(x, 0, equal_nan=equal_nan)
    assert_same_bits(tuple(tf.concat(parts, 0) for parts in zip(*kept)), (y, first))


def test_each_iterator_and_epoch_starts_with_nothing_seen():
    kept = drop_duplicates(batches_of([7, 5, 7], [5], [9, 7]), batched=True)
    epoch = [[7, 5, 9]]
    assert lists(kept) == epoch and lists(kept.repeat(2).prefetch(2)) == epoch * 2
    pairs = Dataset.zip((kept, kept))
    assert lists(pairs) == list(zip(epoch, epoch))


def test_it_can_be_made_inside_a_function_or_another_dataset():
    stream = Dataset.range(2).flat_map(
        lambda _: drop_duplicates(batches_of([7], [7]), batched=True)
    )
    assert lists(stream) == [[7]] * 2


def test_the_whole_of_a_nested_record_is_the_key():
    records = {"user": ["a", "a", "a", "b"], "at": ([1, 1, 2, 1], [[0.0]] * 4)}
    kept = drop_duplicates(Dataset.from_tensor_slices(records).batch(3), batched=True)
    assert [batch["at"][0] for batch in lists(kept)] == [[1, 2, 1]]


@pytest.mark.parametrize(
    "key",
    [lambda x, _: {"id": x["id"]}, lambda batch: batch[0]["id"]],
    ids=["unpacked", "whole"],
)
def test_ragged_and_sparse_parts_follow_their_keys(key):
    features = {
        "id": [7, 7, 5, 5],
        "words": tf.ragged.constant([[1], [2, 3], [], [4]]),
        "tags": tf.sparse.from_dense([[0, 1], [2, 0], [3, 3], [0, 4]]),
    }
    stream = Dataset.from_tensor_slices((features, [0, 1, 2, 3])).batch(3)
    assert lists(drop_duplicates(stream, key, batched=True)) == [
        ({"id": [7, 5], "words": [[1], []], "tags": [[0, 1], [3, 3]]}, [0, 2]),
    ]


@pytest.mark.parametrize(
    ("rows", "kept"),
    [
        ([[1, 2], [12], [], [1, 2], [], [2, 1], [1]], [0, 1, 2, 5, 6]),
        ([["a,b"], ["a", "b"], [""], [], ["a", "b"]], [0, 1, 2, 3]),
        ([[0.0], [-0.0], [NAN], [-NAN]], [0, 2]),
        ([[[1], [2]], [[1, 2]], [[]], [], [[], []], [[1], [2]]], [0, 1, 2, 3, 4]),
    ],
)
def test_ragged_rows_as_keys(rows, kept):
    stream = Dataset.from_tensor_slices((tf.ragged.constant(rows), tf.range(len(rows))))
    found = drop_duplicates(stream.ragged_batch(2), lambda rows, _: rows, batched=True)
    assert np.concatenate([positions for _, positions in found]).tolist() == kept


def test_padding_that_would_hide_a_repeat_is_refused():
    stream = batches_of([1], [2, 2], [1], [1], [3], [2, 2]).padded_batch(2)
    with pytest.raises(tf.errors.InvalidArgumentError, match=r"before padding.*ragged"):
        lists(drop_duplicates(stream, batched=True))
    kept = drop_duplicates(
        stream, lambda x: tf.RaggedTensor.from_tensor(x, padding=0), batched=True
    )
    assert lists(kept) == [[[1, 0], [2, 2]], [[3, 0]]]


def test_a_dense_key_of_one_width_needs_no_static_shape():
    stream = batches_of([1, 2], [1, 2], [3, 4], [1, 2], [5, 6]).batch(2)
    assert lists(drop_duplicates(stream, batched=True)) == [[[1, 2], [3, 4]], [[5, 6]]]


def test_token_lists_are_not_taken_for_batches():
    tokens = batches_of([5, 6, 5], [5, 7], [5, 6, 5])
    with pytest.raises(ValueError, match=r"batched=False\) if it is one record"):
        drop_duplicates(tokens)
    assert lists(drop_duplicates(tokens, batched=False)) == [[5, 6, 5], [5, 7]]


def test_ragged_rows_with_nans_that_equal_nothing():
    rows = Dataset.from_tensor_slices(tf.ragged.constant([[1.0], [NAN], [1.0], [NAN]]))
    assert len([*drop_duplicates(rows, equal_nan=False, batched=False)]) == 3


@pytest.mark.parametrize(
    ("records", "batched", "expected"),
    [
        ([1, 2, 1], None, [1, 2]),
        (([1, 1, 1], [[5], [6], [5]]), False, [(1, [5]), (1, [6])]),
        ([[1, 2, 1], [1, 2, 1], [3, 2, 4]], False, [[1, 2, 1], [3, 2, 4]]),
        ([[1, 2, 1], [1, 2, 1], [3, 2, 4]], True, [[1, 2, 3], [4]]),
        (tf.ragged.constant([[[1], []], [[1]], [[1], []]]), False, [[[1], []], [[1]]]),
    ],
)
def test_records_and_batches(records, batched, expected):
    stream = Dataset.from_tensor_slices(records)
    assert lists(drop_duplicates(stream, batched=batched)) == expected


@pytest.mark.parametrize(
    "form", [tf.identity, lambda x: tf.RaggedTensor.from_tensor(x)]
)
def test_a_batch_that_fails_marks_nothing_as_seen(form):
    ids, extras = batches_of([7, 5], [7, 9]), batches_of([0], [1, 2])
    stream = Dataset.zip((ids, extras.map(lambda x: form(x[:, None]))))
    kept = drop_duplicates(stream, lambda ids, _: ids, batched=True).ignore_errors()
    assert lists(kept) == [([7, 9], [[1], [2]])]


@pytest.mark.parametrize(
    "changes",
    [
        {"key_values": [2]},
        {"key_values": [-1]},
        {"key_splits": [0]},
        {"key_splits": [1]},
        {"key_splits": [-1, -1]},
        {"output_types": [tf.string]},
        {"dense_keys": [0]},
        {"dense_keys": [1]},
        {"shard_index": 1},
    ],
    ids=str,
)
def test_the_op_checks_its_attributes(changes):
    stream = Dataset.from_tensors((np.int64([7, 5]), np.int64([0, 9])))
    attributes = {
        **{"key_values": [0], "key_splits": [-1], "batched": True, "equal_nan": True},
        **{"output_types": [tf.int64], "output_shapes": [[None]], **changes},
    }
    op = tf.load_op_library(tf_unique.library_path()).tf_unique_drop_duplicates_dataset
    with pytest.raises(tf.errors.InvalidArgumentError):
        variant = op(tf.data.experimental.to_variant(stream), **attributes)
        list(
            tf.data.experimental.from_variant(variant, tf.TensorSpec([None], tf.int64))
        )


@pytest.mark.parametrize("wrong", [[7], [7, 5, 9], [[7, 5]]], ids=str)
def test_a_record_that_breaks_its_declared_shape_is_refused_and_adds_nothing(wrong):
    def read(position):
        row = tf.numpy_function(
            lambda i: np.int64([wrong, [7, 5], [7, 5]][i]), [position], tf.int64
        )
        row.set_shape([2])
        return row

    firsts = iter(drop_duplicates(Dataset.range(3).map(read), batched=False))
    with pytest.raises(tf.errors.InvalidArgumentError, match="one key for each record"):
        next(firsts)
    assert [row.numpy().tolist() for row in firsts] == [[7, 5]]


def test_wrong_arguments():
    batches = Dataset.range(2).batch(2)
    for call, error, message in [
        (lambda: drop_duplicates([1]), TypeError, "dataset must be a tf.data.Dataset"),
        (
            lambda: drop_duplicates(Dataset.range(3), batched=True),
            ValueError,
            "a scalar",
        ),
        (
            lambda: drop_duplicates(Dataset.from_tensors([1])),
            ValueError,
            "could be one record or a batch",
        ),
        (lambda: drop_duplicates(batches, shard=2), TypeError, r"\(count, index\)"),
        (lambda: drop_duplicates(batches, shard=(2, 2)), ValueError, "index below"),
        (lambda: drop_duplicates(batches, shard=(2, -1)), ValueError, "index must"),
        (lambda: drop_duplicates(batches, digest=1), TypeError, "digest must be"),
        (lambda: drop_duplicates(batches, "id"), TypeError, "key must be a function"),
        (
            lambda: drop_duplicates(batches, tf.size, batched=True),
            ValueError,
            "a key for each",
        ),
        (lambda: drop_duplicates(batches, lambda _: {}), ValueError, "a key for each"),
        (
            lambda: drop_duplicates(batches, tf.sparse.from_dense),
            ValueError,
            "dense or",
        ),
        (
            lambda: list(drop_duplicates(batches, lambda x: x[:1], batched=True)),
            tf.errors.InvalidArgumentError,
            "a row for each of its 1 keys",
        ),
        (
            lambda: tf_unique.portable()(drop_duplicates)(batches),
            ValueError,
            "no stock op",
        ),
    ]:
        with pytest.raises(error, match=message):
            call()
