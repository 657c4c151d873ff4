"""layers.Lookup learns its ids, and keeps them through every way of saving."""

import keras
import numpy as np
import pytest
import strategies
import tensorflow as tf
from processes import run_python
from reference import assert_same_bits

from tf_unique.layers import Lookup

WORDS = tf.constant([["b", "a", ""], ["c", "a", ""], ["a", "c", "d"], ["a", "c", "b"]])


def ids(layer, x, **options):
    return layer(x, **options).numpy().tolist()


@pytest.mark.parametrize("max_tokens", [None, 4])
@pytest.mark.parametrize("has_mask", [False, True])
@pytest.mark.parametrize("is_text", [False, True])
def test_adapt_agrees_with_keras(is_text, has_mask, max_tokens):
    numbers = np.repeat([3, 0, 8, 5, 1], [2, 9, 4, 3, 1])  # No two counts tie.
    x, asked = (
        tf.strings.as_string(each) if is_text else tf.constant(each)
        for each in (numbers, np.arange(10))
    )
    mask_token = ("0" if is_text else 0) if has_mask else None
    stock = keras.layers.StringLookup if is_text else keras.layers.IntegerLookup
    theirs, ours = (kind(max_tokens, mask_token=mask_token) for kind in (stock, Lookup))
    theirs.adapt(x)
    for data in (x, tf.data.Dataset.from_tensor_slices(x).batch(4)):
        ours.adapt(data)
        assert_same_bits(ours(asked), theirs(asked))
        assert ours.get_vocabulary() == theirs.get_vocabulary()
        assert ours.vocabulary_size() == theirs.vocabulary_size()


def test_adapt_replaces_the_keys_and_leaves_the_rare_ones_out():
    lookup = Lookup(None, mask_token="")
    lookup(["z"], training=True)
    find = tf.function(lookup)
    assert ids(find, tf.constant(["z", "b", "d"])) == [2, 1, 1]
    with pytest.raises(ValueError, match=r"Call refresh.*reset_state"):
        lookup.adapt(WORDS)
    lookup.reset_state()
    lookup.adapt(tf.RaggedTensor.from_tensor(WORDS), min_count=2)
    assert lookup.get_vocabulary(include_special_tokens=False) == ["a", "c", "b"]
    assert ids(find, tf.constant(["z", "b", "d"])) == [1, 4, 1]


def test_it_learns_only_while_training_and_while_there_is_room():
    lookup = Lookup(3)
    assert ids(lookup, [7, 5]) == [0, 0]
    lookup.trainable = False
    assert ids(lookup, [7, 5], training=True) == [0, 0]
    lookup.trainable = True
    assert ids(lookup, np.int8([5, 7, 9, 5]), training=True) == [1, 2, 0, 1]
    assert ids(lookup, np.int64([9, 7])) == [0, 2]


def test_ragged_input_and_masks_pass_through():
    lookup = Lookup(9)
    ragged = tf.ragged.constant([["a"], [], ["b", "a"]])
    assert lookup(ragged, training=True).to_list() == [[1], [], [2, 1]]
    if hasattr(keras.KerasTensor([]), "ragged"):
        assert lookup(keras.Input([None], dtype="string", ragged=True)).ragged
    words = tf.constant([["a", "b"]])
    words._keras_mask = tf.constant([[True, False]])
    assert lookup(words)._keras_mask.numpy().tolist() == [[True, False]]


def make_model():
    return keras.Sequential(
        [
            keras.Input([3], dtype="string"),
            Lookup(8, mask_token=""),
            keras.layers.Embedding(8, 1, mask_zero=True),
            keras.layers.GlobalAveragePooling1D(),
        ]
    )


def export(model, folder):
    """As the manual says."""
    if tuple(map(int, keras.__version__.split(".")[:2])) >= (3, 9):
        return model.export(folder)
    serve = tf.function(lambda x: model(x), [tf.TensorSpec([None, 3], tf.string)])
    tf.saved_model.save(model, folder, {"serve": serve})


@pytest.mark.medium
def test_fit_save_and_export(tmp_path):
    model, targets = make_model(), np.float32([[1], [2], [3], [4]])
    model.compile("sgd", "mse")
    history = model.fit(
        WORDS, targets, batch_size=2, epochs=3, shuffle=False, verbose=0
    )
    assert history.history["loss"][-1] < history.history["loss"][0]
    assert model.layers[0].get_vocabulary() == ["", "[UNK]", "b", "a", "c", "d"]
    expected = model.predict(WORDS, verbose=0)
    table = model.layers[1].get_weights()[0]
    np.testing.assert_allclose(expected[0], table[[2, 3]].mean(0), rtol=1e-6)

    model.save(tmp_path / "model.keras")
    model.save_weights(tmp_path / "model.weights.h5")
    export(model, str(tmp_path / "exported"))
    checkpoint = tf.train.Checkpoint(model).write(str(tmp_path / "checkpoint"))
    from_weights, from_checkpoint = make_model(), make_model()
    from_weights.load_weights(tmp_path / "model.weights.h5")
    tf.train.Checkpoint(from_checkpoint).read(checkpoint).expect_partial()
    for each in (from_weights, from_checkpoint):
        np.testing.assert_allclose(each(WORDS), expected, rtol=1e-6)
    run_python(
        f"""
        import os, sys, keras, numpy as np, tensorflow as tf, tf_unique.layers
        os.chdir(sys.argv[1])
        words = tf.constant({WORDS.numpy().tolist()})
        model = keras.saving.load_model("model.keras")
        exported = tf.saved_model.load("exported")
        for found in (model(words), exported.signatures["serve"](words)["output_0"]):
            np.testing.assert_allclose(found, {expected.tolist()}, rtol=1e-6)
        assert model.layers[0](["e"], training=True).numpy().tolist() == [6]
        """,
        tmp_path,
    )


@pytest.mark.parametrize("dtype", strategies.ALL, ids=lambda dtype: dtype.name)
def test_a_keras_file_holds_keys_of_any_dtype(tmp_path, dtype):
    is_text = dtype == tf.string
    x = tf.constant([b"\0", b"a\0\xff", b""]) if is_text else tf.cast([0, 1, 9], dtype)
    lookup = Lookup(None, mask_token=x[0], key_dtype=dtype)
    expected = lookup(x, training=True)
    keras.Sequential([keras.Input([], dtype=dtype.name), lookup]).save(
        tmp_path / "model.keras"
    )
    (loaded,) = keras.saving.load_model(tmp_path / "model.keras").layers
    assert_same_bits(loaded(x), expected)
    assert expected.numpy().tolist() == [0, 2, 2 if dtype == tf.bool else 3]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_tokens": 3, "mask_token": 0}, "must fit max_size"),
        ({"max_tokens": 9, "mask_token": 1}, "must have the mask_token 1"),
        ({"max_tokens": 9}, "must have the mask_token None"),
        ({"max_tokens": 9, "mask_token": 0, "key_dtype": "float32"}, "holds float32"),
    ],
)
def test_stored_keys_that_do_not_fit_change_nothing(options, message):
    saved, store = Lookup(9, mask_token=0), {}
    saved([7, 5], training=True)
    saved.save_own_variables(store)
    lookup = Lookup(**options)
    before = ids(lookup, [4], training=True)
    with pytest.raises((TypeError, ValueError, tf.errors.OpError), match=message):
        lookup.load_own_variables(store)
    assert ids(lookup, [4]) == before


def through_a_checkpoint(source, target, folder):
    path = tf.train.Checkpoint(lookup=source).write(str(folder / "it"))
    tf.train.Checkpoint(lookup=target).read(path).assert_consumed()
    return target


@pytest.mark.parametrize("earlier_keys", [None, ["x"]])
def test_a_checkpoint_brings_the_width(tmp_path, earlier_keys):
    source, target = (
        Lookup(vocabulary=keys, output_mode="one_hot")
        for keys in (["a", "b", "c"], earlier_keys)
    )
    through_a_checkpoint(source, target, tmp_path)
    assert ids(target, ["c"]) == [[0, 0, 0, 1]]


def test_a_trace_of_another_width_is_refused(tmp_path):
    lookup = Lookup(vocabulary=["x"], output_mode="one_hot")
    encode = tf.function(lookup)
    assert ids(encode, tf.constant(["c"])) == [[1, 0]]
    lookup.set_vocabulary(["a", "b", "c"])
    with pytest.raises(tf.errors.InvalidArgumentError, match="another width"):
        encode(tf.constant(["c"]))


def test_a_given_vocabulary_stays_fixed_through_checkpoints_with_no_call(tmp_path):
    lookup = Lookup(vocabulary=[7, 5])
    for _ in range(2):
        lookup = through_a_checkpoint(lookup, Lookup(), tmp_path)
    assert ids(lookup, [5, 9], training=True) == [2, 0]


def test_a_checkpoint_with_another_mask_is_refused(tmp_path):
    with pytest.raises(ValueError, match="must have the mask_token None, but have 0"):
        through_a_checkpoint(Lookup(vocabulary=[7], mask_token=0), Lookup(), tmp_path)


def test_a_config_keeps_keys_that_start_like_the_special_tokens():
    lookup = Lookup(vocabulary=["[UNK]", "[UNK]", "a"])
    copy = Lookup.from_config(lookup.get_config())
    assert copy.get_vocabulary() == ["[UNK]", "[UNK]", "a"]


def test_wrong_arguments():
    with pytest.raises(ValueError, match="max_tokens must be at least 2"):
        Lookup(1, mask_token=0)
    with pytest.raises(TypeError, match="mask_token must fit the dtype of the keys"):
        Lookup(5, mask_token="")([1])
    with pytest.raises(TypeError, match="holds string keys, but got float32"):
        Lookup(5, key_dtype=tf.string)(keras.Input([2]))
