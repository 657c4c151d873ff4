"""A Lookup learns keys until it is given some, and is stored with that rule."""

import keras
import numpy as np
import pytest
import tensorflow as tf
from test_lookup_in_models import MOVES

import tf_unique
from tf_unique.layers import Lookup

GIVERS = {
    "set_vocabulary": lambda lookup: lookup.set_vocabulary([7, 5]),
    "adapt": lambda lookup: lookup.adapt([7, 7, 5, 5, 9], min_count=2),
    "refresh": lambda lookup: lookup.refresh([7, 7, 5, 5, 9], [], min_count=2),
}


def model_of(lookup, rows=9):
    ids = keras.Input([], dtype="int64")
    model = keras.Model(ids, keras.layers.Embedding(rows, 1)(lookup(ids)))
    model.compile("sgd", "mse")
    return model


def keys_after_fit(model, ids=(9, 8, 7)):
    model.fit(np.int64(ids), np.ones([len(ids), 1]), shuffle=False, verbose=0)
    return model.layers[1].get_vocabulary(include_special_tokens=False)


@pytest.mark.parametrize("max_tokens", [None, 9])
@pytest.mark.parametrize("giver", GIVERS)
def test_keras_own_recipe(giver, max_tokens):
    lookup = Lookup(max_tokens)
    GIVERS[giver](lookup)
    assert keys_after_fit(model_of(lookup, lookup.vocabulary_size())) == [7, 5]


@pytest.mark.parametrize("giver", GIVERS)
def test_grow_keeps_it_learning(giver):
    lookup = Lookup(9, grow=True)
    GIVERS[giver](lookup)
    assert keys_after_fit(model_of(lookup)) == [7, 5, 9, 8]


def test_without_grow_it_never_learns():
    with pytest.raises(tf.errors.InvalidArgumentError, match="no keys yet"):
        keys_after_fit(model_of(Lookup(9, grow=False)))


@pytest.mark.parametrize("is_mirrored", [False, True])
@pytest.mark.parametrize("giver", ["set_vocabulary", "refresh"])
def test_an_earlier_trace_stops_learning_too(giver, is_mirrored, strategy):
    with (strategy if is_mirrored else tf.distribute.get_strategy()).scope():
        model = model_of(lookup := Lookup(9))
    assert keys_after_fit(model, [7, 7, 7]) == [7]
    GIVERS[giver](lookup)
    assert keys_after_fit(model) == [7, 5]
    lookup.reset_state()
    assert keys_after_fit(model) == [9, 8, 7]


@pytest.mark.parametrize("move", sorted(MOVES.keys() - {"saved model"}))
@pytest.mark.parametrize("is_adapted", [False, True])
def test_a_stored_layer_goes_on_as_it_was(move, is_adapted, tmp_path):
    model = model_of(lookup := Lookup(9))
    lookup.adapt([7]) if is_adapted else lookup([7], training=True)
    moved = MOVES[move](model, lambda: model_of(Lookup(9)), tmp_path).layers[1]
    assert moved([7, 5], training=True).numpy().tolist() == [1, 0 if is_adapted else 2]


def test_a_saved_model_goes_on_learning(tmp_path):
    module = tf.Module()
    module.lookup, spec = Lookup(9), tf.TensorSpec([None], tf.int64)
    module.learn = tf.function(lambda x: module.lookup(x, training=True), [spec])
    module.learn([7])
    tf.saved_model.save(module, tmp_path)
    assert tf.saved_model.load(tmp_path).learn([5, 7]).numpy().tolist() == [2, 1]


ARGUMENTS = [
    {"max_tokens": 9},
    {"mask_token": 0},
    {"mask_token": "", "vocabulary": ["7", "5"]},
    {"mask_token": float("nan"), "key_dtype": "float32"},
    {"equal_nan": False, "key_dtype": "float32"},
    {"num_oov_indices": 3, "oov_token": -7},
    {"num_oov_indices": 3, "oov_method": "farmhash", "salt": [1, 2]},
    {"invert": True, "mask_token": 0},
    {"output_mode": "one_hot", "mask_token": 0},
    {"output_mode": "multi_hot", "max_tokens": 9, "pad_to_max_tokens": True},
    {"output_mode": "count", "sparse": True},
    {"grow": True},
    {"grow": False},
]


def saved_whole(model, _, folder):
    tf.saved_model.save(model, folder)
    loaded = tf.saved_model.load(folder)
    return lambda x: loaded.signatures["serving_default"](x)["output_0"]


def exported(model, _, folder):
    model.export(str(folder))
    loaded = tf.saved_model.load(folder)
    return lambda x: loaded.serve(x)


@pytest.mark.medium
@pytest.mark.parametrize("options", ARGUMENTS, ids=str)
def test_each_argument_through_each_way_to_save(options, tmp_path):
    options = {"vocabulary": [7, 5], **options}
    is_text = options["vocabulary"] == ["7", "5"]
    dtype = "string" if is_text else options.get("key_dtype", "int64")

    def fresh():
        x = keras.Input([2], dtype=dtype)
        y = Lookup(**options)(x)
        return keras.Model(x, keras.layers.Dense(1)(y) if y.sparse else y)

    fresh.dtype, ways = dtype, {**MOVES, "whole": saved_whole}
    if hasattr(keras.KerasTensor([]), "ragged"):  # Older Keras cannot export it.
        ways["export"] = exported
        if dtype != "float32":
            ways["portable"] = tf_unique.portable()(exported)
    x = tf.constant([[5, 0], [2, 7]])
    x = tf.strings.as_string(x) if is_text else tf.cast(x, dtype)
    for name, move in ways.items():
        (tmp_path / name).mkdir()
        model = fresh()
        moved = move(model, fresh, tmp_path / name)
        np.testing.assert_array_equal(moved(x), model(x), name)
