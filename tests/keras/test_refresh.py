"""Lookup.refresh and adapt, against a plain model of them."""

import collections

import keras
import numpy as np
import pytest
import tensorflow as tf
from hypothesis import given
from hypothesis import strategies as st

from tf_unique.layers import Lookup


def refreshed(held, data, room, min_count):
    """Returns the keys by id, and the places of the new ones."""
    counts, held, places = collections.Counter(data), [*held], []
    for key, count in counts.most_common():
        if key in held or count < min_count:
            continue
        if len(held) < room:
            places.append(len(held))
            held.append(key)
        elif held and counts[(rarest := min(held, key=counts.__getitem__))] < count:
            places.append(held.index(rarest))
            held[places[-1]] = key
    return held, places


@given(
    st.lists(st.integers(1, 12), unique=True, max_size=5),
    st.lists(st.integers(0, 12), max_size=40),
    st.fixed_dictionaries(
        {"num_oov_indices": st.integers(0, 3), "has_mask": st.booleans()}
    ),
    st.integers(1, 3),
    st.sampled_from([int, str]),
)
def test_drawn_keys(held, data, options, min_count, kind):
    has_mask, unknown = options["has_mask"], options["num_oov_indices"]
    first, dtype = has_mask + unknown, "int64" if kind is int else "string"
    lookup = Lookup(
        first + 5,
        mask_token=kind(0) if has_mask else None,
        num_oov_indices=unknown,
        key_dtype=dtype,
    )
    held, data = [*map(kind, held)], [*map(kind, data)]
    lookup(held, training=True)
    table = tf.Variable(tf.range(1.0, first + 6)[:, None] * [1, -1])
    bias = keras.Variable(np.arange(1.0, first + 6))
    before = table.numpy()
    unmasked = [key for key in data if not has_mask or key != kind(0)]
    keys, places = refreshed(held, unmasked, 5, min_count)
    new = [keys[place] for place in places]
    expected = before.copy()
    expected[np.int64(places) + first] = before[lookup(new).numpy()] if unknown else 0

    ids = lookup.refresh(data, [table, bias], min_count)
    assert ids.numpy().tolist() == [first + place for place in places]
    assert lookup.get_vocabulary(include_special_tokens=False) == keys
    assert np.array_equal(table, expected) and np.array_equal(bias, expected[:, 0])


def model_of(lookup):
    x, embedding = keras.Input([], dtype="int64"), keras.layers.Embedding(4, 1)
    model = keras.Model(x, embedding(lookup(x)))
    model.compile("sgd", "mse")
    return model, embedding


@pytest.mark.parametrize("is_mirrored", [False, True])
def test_only_evicted_keys_change_their_output(is_mirrored, strategy, tmp_path):
    with (strategy if is_mirrored else tf.distribute.get_strategy()).scope():
        lookup = Lookup(num_oov_indices=2, vocabulary=[7, 5])
        model, embedding = model_of(lookup)
    model.fit(np.int64([7, 5, 7]), np.float32([1, 2, 1]), shuffle=False, verbose=0)
    asked = np.int64([7, 8, 9, 5])
    before = model.predict(asked, verbose=0)
    assert lookup.refresh([9, 7, 9, 8], embedding.weights).numpy().tolist() == [3]
    after = model.predict(asked, verbose=0)
    assert np.array_equal(after[:3], before[:3]) and after[3] != before[3]
    model.save(tmp_path / "it.keras")
    loaded = keras.saving.load_model(tmp_path / "it.keras")
    assert np.array_equal(loaded(asked), after)
    with pytest.raises(ValueError, match="has trained or been loaded"):
        loaded.layers[1].adapt([1])


@pytest.mark.parametrize(
    "options", [{}, {"max_tokens": 9, "output_mode": "count"}], ids=str
)
def test_a_layer_that_may_not_grow_keeps_its_size(options):
    lookup = Lookup(vocabulary=[7, 5], **options)
    lookup.refresh([9, 8, 9, 5, 5], [])
    assert lookup.get_vocabulary() == [-1, 9, 5]


def test_a_refused_call_changes_nothing():
    lookup, table = Lookup(4, key_dtype="int64"), tf.Variable([1.0, 2, 3, 4])
    lookup([7], training=True)
    strategy = tf.distribute.MirroredStrategy(["CPU:0"])
    for call, message in [
        (
            lambda: lookup.refresh([5, 9], [table, tf.Variable([0.0])]),
            "each of the 4 ids",
        ),
        (lambda: lookup.refresh([5], [table, tf.ones([4])]), "must be variables"),
        (lambda: lookup.refresh([5], [table, *lookup.weights]), "must be variables"),
        (lambda: lookup.refresh(iter([[5], ["x"]]), table), "must fit the dtype"),
        (tf.function(lambda: lookup.refresh([5], table)), "must run eagerly"),
        (lambda: strategy.run(lambda: lookup.refresh([5], table)), "must run eagerly"),
    ]:
        with pytest.raises((TypeError, ValueError), match=message):
            call()
        assert lookup.get_vocabulary(False) == [7]
        assert table.numpy().tolist() == [1, 2, 3, 4]


def test_adapt_is_refused_after_training_even_through_an_old_trace():
    lookup = Lookup(4)
    lookup.adapt([1])
    lookup.adapt([7, 5])
    model, _ = model_of(lookup)
    for _ in range(2):
        model.fit(np.int64([7, 5]), np.float32([1, 2]), verbose=0)
        with pytest.raises(ValueError, match=r"Call refresh.*reset_state"):
            lookup.adapt([5])
        lookup.reset_state()
        assert lookup.get_vocabulary() == [-1]
        lookup.adapt([5, 7])


BATCHES = [[7, 5], [5, 9], [9, 9]]


@pytest.mark.parametrize(
    "make",
    [
        lambda: BATCHES,
        lambda: iter(BATCHES),
        lambda: (np.array(batch) for batch in BATCHES),
        lambda: [*map(tf.constant, BATCHES)],
        lambda: [[7, 5, 5], [9], [9, 9]],
        lambda: tf.data.Dataset.from_tensor_slices(BATCHES),
    ],
)
def test_adapt_takes_any_iterable_and_steps(make):
    lookup = Lookup()
    for steps, keys in [(None, [9, 5, 7]), (2, [5, 7, 9])]:
        lookup.adapt(make(), steps=steps)
        assert lookup.get_vocabulary(False) == keys
