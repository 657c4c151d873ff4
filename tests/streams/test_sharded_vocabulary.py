"""A ShardedVocabulary acts as one Vocabulary, with other ids."""

import copy
import json
import pickle
from pathlib import Path

import numpy as np
import pytest
import strategies
import tensorflow as tf
from every_op import shards_of_sample_keys
from hypothesis import given
from hypothesis import strategies as st
from reference import assert_same_bits

from tf_unique import ShardedVocabulary, Vocabulary


@given(st.data(), st.sampled_from(strategies.ALL), st.integers(1, 4), st.booleans())
def test_it_agrees_with_one_vocabulary(data, dtype, shards, in_graph):
    row = data.draw(st.sampled_from([(), (2,), (0,)]))
    spec = {"key": tf.TensorSpec(row, dtype), "flag": tf.bool}
    one, sharded = Vocabulary(spec), ShardedVocabulary(spec, shards)
    add = tf.function(sharded.add) if in_graph else sharded.add
    leading = data.draw(st.sampled_from([(), (0,), (9,), (3, 2)]))
    for weighs in (False, True):
        keys = tf.constant(data.draw(strategies.arrays(dtype, (*leading, *row))), dtype)
        x = {"key": keys, "flag": tf.ones(leading, tf.bool)}
        counts = tf.fill(leading, np.int64(3)) if weighs else None
        assert_same_bits(sharded.index_of(x) < 0, one.index_of(x) < 0)
        expected, actual = one.add(x, counts), add(x, counts)
        assert_same_bits(actual.is_first, expected.is_first)
        assert_same_bits(sharded.index_of(x), actual.idx)
        assert_same_bits(sharded.keys_of(actual.idx), one.keys_of(expected.idx))
        assert_same_bits(sharded.counts_of(actual.idx), one.counts_of(expected.idx))
    assert sharded.size() == one.size()
    keys, counts = sharded.most_common(3)
    assert_same_bits(counts, one.most_common(3).counts)
    pairs = [*zip(-counts.numpy(), sharded.index_of(keys).numpy())]
    assert pairs == sorted(pairs)


def test_the_hash_is_that_of_the_stored_ids():
    stored = Path(__file__).parents[1] / "stored/format_4/shards.json"
    assert shards_of_sample_keys() == json.loads(stored.read_text())


def test_equal_keys_go_to_one_shard():
    x = np.uint32([0, 2**31, 0x7FC00000, 0xFF800001]).view(np.float32)
    zero, other_zero, nan, other_nan = ShardedVocabulary(tf.float32, 61).add(x).idx
    assert zero == other_zero != nan == other_nan


@pytest.mark.parametrize("stride", [1, 16, 2**32])
def test_the_shards_fill_evenly(stride):
    ids = ShardedVocabulary(tf.int64, 16).add(np.arange(200_000) * stride).idx
    assert np.bincount(ids % 16).max() < 1.05 * 200_000 / 16


def test_ragged_keys():
    sharded, x = ShardedVocabulary(tf.string, 3), tf.ragged.constant([["a", "b"], []])
    assert sharded.keys_of(sharded.add(x).idx).to_list() == x.to_list()


@pytest.mark.parametrize("counts", [[1], [-1, 2], [2**62, 2**62]])
def test_wrong_counts_change_nothing(counts):
    sharded = ShardedVocabulary(tf.int64, 2)
    with pytest.raises(tf.errors.InvalidArgumentError, match="counts must"):
        sharded.add([7, 7], counts)
    assert sharded.size() == 0


@pytest.mark.parametrize("unknown", [-1, 99])
def test_an_unknown_id(unknown):
    with pytest.raises(tf.errors.InvalidArgumentError, match="ids must be in"):
        ShardedVocabulary(tf.int64, 2).keys_of([unknown])


@pytest.mark.parametrize("shards", [2, 4])
def test_a_checkpoint_with_other_shards_changes_nothing(tmp_path, shards):
    saved, other = ShardedVocabulary(tf.int64, 3), ShardedVocabulary(tf.int64, shards)
    saved.add(range(20))
    path = tf.train.Checkpoint(saved).write(str(tmp_path / "it"))
    with pytest.raises(tf.errors.OpError, match=r"shards\W+3"):
        tf.train.Checkpoint(other).read(path).expect_partial()
    assert other.size() == 0


@pytest.mark.parametrize(
    "clone", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))]
)
def test_a_copy_is_whole_and_separate(clone):
    sharded = ShardedVocabulary(tf.int64, 3)
    ids = sharded.add(range(20)).idx
    other = clone(sharded)
    sharded.add([99])
    assert_same_bits(other.index_of(range(20)), ids)
    assert other.size() == 20


def test_keys_with_no_elements_share_a_shard():
    sharded = ShardedVocabulary(tf.TensorSpec([0], tf.float32), 61)
    ids = {int(sharded.add(tf.zeros([count, 0])).idx[0]) for count in range(1, 20)}
    assert len(ids) == sharded.size() == 1
