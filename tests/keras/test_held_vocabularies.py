"""A Vocabulary in a user's layer goes with its weights, or the route is refused."""

import collections
import functools
import types

import keras
import pytest
import tensorflow as tf
from test_lookup_in_models import MOVES

import tf_unique

X = tf.constant([[7, 5], [9, 4]], tf.int64)


def in_a_module(vocabulary):
    module = tf.Module()
    module.tables = {"ids": vocabulary}
    return module


# How to hold it, and how to get it back.
CONTAINERS = {
    "list": (lambda v: [v], lambda held: held[0]),
    "tuple": (lambda v: ("ids", v), lambda held: held[1]),
    "dict": (lambda v: {"ids": v}, lambda held: held["ids"]),
    "nested": (lambda v: [{"ids": (v,)}], lambda held: held[0]["ids"][0]),
    "module": (in_a_module, lambda held: held.tables["ids"]),
    "deque": (lambda v: collections.deque([v]), lambda held: held[0]),
    "namespace": (lambda v: types.SimpleNamespace(ids=v), lambda held: held.ids),
}


@keras.saving.register_keras_serializable("tests")
class Holder(keras.layers.Layer):
    def __init__(self, container="list", attribute="held", **options):
        super().__init__(**options)
        self.container, self.attribute = container, attribute
        self.scale = self.add_weight([], "ones")
        if attribute:
            held = CONTAINERS[container][0](tf_unique.Vocabulary(tf.int64))
            setattr(self, attribute, held)

    def call(self, x):
        if not self.attribute:
            return x
        return CONTAINERS[self.container][1](getattr(self, self.attribute)).add(x).idx


def model_of(*arguments, **options):
    return keras.Sequential(
        [keras.Input([2], dtype="int64"), Holder(*arguments, **options)]
    )


@pytest.mark.parametrize("container", CONTAINERS)
def test_the_keys_move_from_any_container(container, tmp_path):
    fresh = functools.partial(model_of, container)
    fresh.dtype, model = "int64", fresh()
    model(X)
    for name in sorted(MOVES.keys() - {"h5 file"}):
        (tmp_path / name).mkdir()
        moved = MOVES[name](model, fresh, tmp_path / name)
        assert moved(X[::-1]).numpy().tolist() == [[2, 3], [0, 1]], name
    model.compile("sgd")
    for call in (
        lambda: model.save(tmp_path / "it.h5"),
        model.get_state_tree,
        lambda: model.set_state_tree({}),
    ):
        with pytest.raises(ValueError, match="holds a Vocabulary"):
            call()


def test_a_set_is_refused():
    layer = keras.layers.Layer()
    layer.held = frozenset([tf_unique.Vocabulary(tf.int64)])
    with pytest.raises(ValueError, match="in a set"):
        layer.get_weights()


@pytest.mark.parametrize("old", ["before", None])
def test_a_file_that_lacks_the_keys_is_refused(old, tmp_path):
    source, target = model_of(attribute=old), model_of()
    source.layers[0].scale.assign(3)
    source.save_weights(tmp_path / "it.weights.h5")
    with pytest.raises(ValueError, match="no keys for this Vocabulary"):
        target.load_weights(tmp_path / "it.weights.h5")
    with pytest.warns(UserWarning, match="could not be loaded"):
        target.load_weights(tmp_path / "it.weights.h5", skip_mismatch=True)
    assert target.layers[0].scale.numpy() == 3


def test_a_renamed_lookup_is_refused(tmp_path):
    def model(attribute):
        outer = keras.Model()
        setattr(outer, attribute, tf_unique.layers.Lookup(9))
        getattr(outer, attribute)(X, training=attribute == "before")
        outer.built = True
        return outer

    model("before").save_weights(tmp_path / "it.weights.h5")
    with pytest.raises(ValueError, match="needs keys, but none were stored"):
        model("renamed").load_weights(tmp_path / "it.weights.h5")


def test_the_other_weights_of_an_h5_file_load_before_the_vocabulary_is_set(tmp_path):
    source, target = model_of(attribute=None), model_of(attribute=None)
    source.layers[0].scale.assign(3)
    source.save(tmp_path / "it.h5")
    with pytest.raises(ValueError, match="load it before you give the layer its"):
        model_of().load_weights(tmp_path / "it.h5")
    target.load_weights(tmp_path / "it.h5")
    target.layers[0].held = tf_unique.Vocabulary(tf.int64)
    assert target.get_weights()[0] == 3


def test_another_layer_may_hold_a_cycle():
    tf_unique.Vocabulary(tf.int64)
    layer, cycle = keras.layers.Dense(1), {}
    layer.build([1, 1])
    vars(layer)["cycle"] = cycle["self"] = cycle
    assert len(layer.get_weights()) == 2
