"""Lookup goes through each way that Keras builds, trains, copies and stores a model.

A twin with Keras's own lookup, which is given the keys, must predict the same.
"""

import copy
import pickle
import warnings

import keras
import numpy as np
import pytest
import tensorflow as tf
from processes import run_python

import tf_unique
from tf_unique.layers import Lookup

NUMBERS = 1_700_000_000 + np.arange(64).reshape(32, 2)
KEYS = {"int64": NUMBERS, "string": NUMBERS.astype(str).astype(object)}
STOCK = {"int64": keras.layers.IntegerLookup, "string": keras.layers.StringLookup}
TARGETS = np.linspace(0, 1, 64, dtype=np.float32).reshape(32, 2, 1)


def embedding():
    return keras.layers.Embedding(200, 1, embeddings_initializer="zeros")


@keras.saving.register_keras_serializable("tests")
class Subclassed(keras.Model):
    def __init__(self, lookup=None, **options):
        super().__init__(**options)
        self.lookup, self.embedding = lookup or Lookup(200), embedding()

    def call(self, x, training=False):
        return self.embedding(self.lookup(x))

    def get_config(self):
        return {"name": self.name}


def functional(lookup, dtype):
    x = keras.Input([2], dtype=dtype)
    return keras.Model(x, embedding()(lookup(x)))


BUILDERS = {
    "functional": functional,
    "sequential": lambda lookup, dtype: keras.Sequential(
        [keras.Input([2], dtype=dtype), lookup, embedding()]
    ),
    "no input": lambda lookup, _: keras.Sequential([lookup, embedding()]),
    "subclassed": lambda lookup, _: Subclassed(lookup),
    "nested": lambda lookup, _: Subclassed(keras.Sequential([lookup])),
}


def fitted(model, x, epochs=2, **options):
    model.compile("sgd", "mse")
    data = tf.data.Dataset.from_tensor_slices((x, TARGETS)).batch(8)
    model.fit(data, epochs=epochs, shuffle=False, verbose=0, **options)
    return model


def through_file(name):
    def move(model, _, folder):
        model.save(folder / name)
        return keras.saving.load_model(folder / name, compile=False)

    return move


def into_a_fresh_model(move):
    def run(model, fresh, folder):
        target = fresh()
        move(model, target, str(folder / "it"))
        return target

    return run


def by_weights_file(model, target, path):
    model.save_weights(f"{path}.weights.h5")
    target.load_weights(f"{path}.weights.h5")


def cloned(model, fresh, _):
    clone = (
        fresh() if isinstance(model, Subclassed) else keras.models.clone_model(model)
    )
    clone.set_weights(model.get_weights())
    return clone


def exported(model, fresh, folder):
    spec = tf.TensorSpec([None, 2], fresh.dtype)
    serve = tf.function(lambda x: model(x), [spec])
    tf.saved_model.save(tf.train.Checkpoint(model=model, serve=serve), folder)
    loaded = tf.saved_model.load(folder)
    return lambda x: loaded.serve(x)


MOVES = {
    "keras file": through_file("model.keras"),
    "h5 file": through_file("model.h5"),
    "weights file": into_a_fresh_model(by_weights_file),
    "set_weights": into_a_fresh_model(lambda a, b, _: b.set_weights(a.get_weights())),
    "checkpoint": into_a_fresh_model(
        lambda a, b, path: (
            tf.train.Checkpoint(b)
            .read(tf.train.Checkpoint(a).write(path))
            .expect_partial()
        )
    ),
    "clone": cloned,
    "deepcopy": lambda model, *_: copy.deepcopy(model),
    "pickle": lambda model, *_: pickle.loads(pickle.dumps(model)),
    "saved model": exported,
}
# Keras cannot rebuild these, whatever layers they hold.
UNSUPPORTED = {
    *(("nested", move) for move in ("keras file", "h5 file", "deepcopy", "pickle")),
    ("subclassed", "h5 file"),
}


@pytest.mark.parametrize("dtype", KEYS)
@pytest.mark.parametrize("builder", BUILDERS)
def test_it_trains_and_moves_with_its_keys(tmp_path, builder, dtype):
    x = tf.constant(KEYS[dtype], dtype)
    model = fitted(BUILDERS[builder](Lookup(200), dtype), x)
    twin = fitted(functional(STOCK[dtype](vocabulary=KEYS[dtype].ravel()), dtype), x)
    expected = twin.predict(x, verbose=0)
    assert len(np.unique(expected)) == 64

    def fresh():
        target = BUILDERS[builder](Lookup(200), dtype)
        target(x)
        return target

    fresh.dtype = dtype
    np.testing.assert_allclose(model.predict(x, verbose=0), expected, rtol=1e-6)
    for name, move in MOVES.items():
        if (builder, name) in UNSUPPORTED:
            continue
        (tmp_path / name).mkdir()
        with warnings.catch_warnings():
            warnings.filterwarnings("error", ".*(cannot be built|unbuilt state).*")
            moved = move(model, fresh, tmp_path / name)
        np.testing.assert_allclose(moved(x), expected, rtol=1e-6, err_msg=name)


@pytest.mark.parametrize("value_format", ["backend_tensor", "numpy_array"])
def test_a_state_tree_holds_the_keys(value_format):
    source, target = Lookup(9, name="ids"), Lookup(9, name="ids")
    source([7, 5], training=True)
    models = [keras.Sequential([layer], name="model") for layer in (source, target)]
    models[0].compile("sgd")
    state = models[0].get_state_tree(value_format)["non_trainable_variables"]
    models[1].set_state_tree({"non_trainable_variables": state})
    assert target.get_vocabulary() == [-1, 7, 5]


def test_early_stopping_brings_the_keys_back():
    class AddsAKey(keras.callbacks.Callback):
        def on_epoch_begin(self, epoch, _):
            lookup([epoch], training=True)

    lookup = Lookup(200)
    stop = keras.callbacks.EarlyStopping(
        "loss", mode="max", patience=1, restore_best_weights=True
    )
    fitted(functional(lookup, "int64"), NUMBERS, 5, callbacks=[AddsAKey(), stop])
    assert stop.stopped_epoch > 0
    assert lookup.get_vocabulary(False) == [0, *NUMBERS.ravel()]


def test_a_graph_refuses_a_layer_that_has_no_keys():
    class WithoutTraining(Subclassed):
        def call(self, x):
            return self.embedding(self.lookup(x))

    lookup = Lookup(9)
    ids = tf.data.Dataset.range(3).map(lookup)
    for call in (lambda: [*ids], lambda: fitted(WithoutTraining(), NUMBERS)):
        with pytest.raises(tf.errors.InvalidArgumentError, match=r"no keys yet.*adapt"):
            call()
    assert lookup([1]).numpy().tolist() == [0]
    lookup.adapt([2])
    assert [int(each) for each in ids] == [0, 0, 1]


def test_an_input_that_would_merge_the_ids_is_refused():
    with pytest.raises(TypeError, match=r"keras\.Input with the dtype of the keys"):
        fitted(functional(Lookup(200), "float32"), NUMBERS)


def after_no_input(first):
    return keras.Sequential([first, embedding()])


WITH_FLOATS = {
    "input": lambda lookup: functional(lookup, "float32"),
    "pipeline": lambda lookup: after_no_input(keras.layers.Pipeline([lookup])),
    "no input": after_no_input,
    "subclassed": Subclassed,
}


@pytest.mark.parametrize("name", WITH_FLOATS)
def test_float_keys_in_a_model_need_key_dtype(name):
    coordinates = 48.85 + NUMBERS % 64 * 1e-9
    for x in (coordinates, NUMBERS % 1000)[: 2 if name in ("input", "pipeline") else 1]:
        with pytest.raises(TypeError, match="If they are floats, set key_dtype"):
            fitted(WITH_FLOATS[name](Lookup(200)), x)
    lookup, floats = Lookup(200, key_dtype="float32"), np.float32(NUMBERS % 64 * 2**30)
    fitted(WITH_FLOATS[name](lookup), floats)
    assert lookup.get_vocabulary(False) == floats.ravel().tolist()
    assert Lookup(9)(floats[0], training=True).numpy().tolist() == [1, 2]


@pytest.mark.parametrize("move", ["keras file", "clone"])
def test_a_copy_of_an_untrained_model_needs_key_dtype_too(move, tmp_path):
    model = MOVES[move](functional(Lookup(200), "float32"), None, tmp_path)
    with pytest.raises(TypeError, match="set key_dtype"):
        model(NUMBERS / 7)


def test_a_cast_through_float32_is_refused_if_it_would_merge_the_ids(tmp_path):
    small = NUMBERS % 1000
    nested = keras.Sequential([Lookup(200, key_dtype="int64")])
    model = fitted(after_no_input(nested), small)
    expected = model.predict(small, verbose=0)
    assert len(np.unique(expected)) == 64
    copies = [MOVES[move](model, None, tmp_path) for move in ("keras file", "clone")]
    for each in (model, *copies):
        assert np.array_equal(each(small), expected)
        with pytest.raises(
            tf.errors.InvalidArgumentError, match="cast merges integers"
        ):
            fitted(each, NUMBERS)


@pytest.mark.parametrize("builder", ["functional", "no input"])
def test_float64_keys_are_exact_or_refused(builder):
    lookup, floats = Lookup(200, key_dtype="float64"), NUMBERS / 7
    model = fitted(BUILDERS[builder](lookup, "float64"), floats)
    assert lookup.get_vocabulary(False) == floats.ravel().tolist()
    for call in (model.fit, model.evaluate):
        with pytest.raises(tf.errors.InvalidArgumentError, match="NumPy arrays"):
            call(floats, TARGETS, verbose=0)


@pytest.mark.parametrize("policy", ["mixed_float16", "mixed_bfloat16"])
def test_mixed_precision_merges_no_keys(policy, request):
    keras.mixed_precision.set_global_policy(policy)
    request.addfinalizer(lambda: keras.mixed_precision.set_global_policy("float32"))
    floats = np.float32(NUMBERS % 64 + 4096)
    for builder in ("no input", "subclassed"):
        with pytest.raises(
            TypeError, match=r"float16 keys inside a model.*keras\.Input"
        ):
            fitted(BUILDERS[builder](Lookup(200), None), floats)
    for builder, x in [("sequential", floats), ("no input", NUMBERS)]:
        lookup = Lookup(200, key_dtype="float32" if x is floats else None)
        fitted(BUILDERS[builder](lookup, "float32"), x)
        assert lookup.get_vocabulary(False) == x.ravel().tolist()


def test_nested_sequentials_ask_for_the_dtype():
    with pytest.raises(TypeError, match=r"keras\.Input.*key_dtype"):
        fitted(after_no_input(keras.Sequential([Lookup(200)])), NUMBERS)
    lookup, given = Lookup(200), keras.Input([2], dtype="int64")
    fitted(keras.Sequential([given, keras.Sequential([lookup]), embedding()]), NUMBERS)
    assert lookup.get_vocabulary(False) == NUMBERS.ravel().tolist()


def test_a_stream_of_repeats_leaves_batch_normalization_finite():
    x = np.float32([[1], [2], [1], [2], [3], [4]])
    data = tf.data.Dataset.from_tensor_slices((x, x)).batch(2)
    with tf.distribute.MirroredStrategy(["CPU:0"]).scope():
        model = keras.Sequential([keras.Input([1]), keras.layers.BatchNormalization()])
        model.compile("sgd", "mse")
    model.fit(tf_unique.drop_duplicates(data, batched=True), verbose=0)
    assert np.isfinite(model.get_weights()).all()


@keras.saving.register_keras_serializable("tests")
class Counter(keras.layers.Layer):
    def __init__(self, **options):
        super().__init__(**options)
        self.plain = tf_unique.Vocabulary({"id": tf.int64, "name": tf.string})
        self.sharded = tf_unique.ShardedVocabulary(tf.int64, 2)

    def call(self, x):
        record = {"id": x, "name": tf.strings.as_string(x)}
        return self.plain.add(record).idx + 100 * self.sharded.add(x).idx


@pytest.mark.filterwarnings("error:.*(Skipping|legacy)")
def test_a_vocabulary_is_saved_with_the_layer_that_holds_it(tmp_path):
    def make():
        return keras.Sequential([keras.Input([], dtype="int64"), Counter()])

    model, target, x = make(), make(), tf.constant([7, 5, 9], tf.int64)
    expected = model(x).numpy().tolist()
    by_weights_file(model, target, tmp_path / "it")
    copies = [
        cloned(model, None, None),
        through_file("it.keras")(model, None, tmp_path),
    ]
    for each in (target, *copies):
        assert each(x[::-1]).numpy().tolist() == expected[::-1]
    with pytest.raises(ValueError, match="3 for the keys of its vocabularies"):
        target.set_weights([])
    with pytest.raises(ValueError, match="this kind of file would lose"):
        model.save(tmp_path / "it.h5")


def test_a_stateless_call_is_refused_and_changes_nothing():
    lookup = Lookup(200)
    model = functional(lookup, "int64")
    state = model.trainable_variables, model.non_trainable_variables
    with pytest.raises(ValueError, match="cannot take part in a stateless call"):
        model.stateless_call(*state, tf.constant(NUMBERS), training=True)
    assert lookup.get_vocabulary(False) == []


@pytest.mark.slow
@pytest.mark.skipif(not hasattr(keras.KerasTensor([]), "ragged"), reason="old Keras")
def test_a_portable_export_serves_without_the_library(tmp_path):
    expected = {}
    for dtype, keys in KEYS.items():
        model = fitted(
            BUILDERS["no input"](Lookup(200, num_oov_indices=3), dtype), keys
        )
        x = tf.constant([keys[0], keys[1] + keys[1]], dtype)
        expected[dtype] = x.numpy().tolist(), model(x).numpy().tolist()
        with tf_unique.portable():
            model.export(str(tmp_path / dtype))
        assert tf_unique.custom_ops_in(tmp_path / dtype) == []
    run_python(
        f"""
        import sys, tensorflow as tf
        for dtype, (x, y) in {expected}.items():
            path = f"{{sys.argv[1]}}/{{dtype}}"
            loaded = tf.saved_model.load(path)
            assert loaded.serve(tf.constant(x, dtype)).numpy().tolist() == y
            with tf.Graph().as_default(), tf.compat.v1.Session() as session:
                graph = tf.compat.v1.saved_model.load(session, ["serve"], path)
                signature = graph.signature_def["serving_default"]
                (feed,) = signature.inputs.values()
                (fetch,) = signature.outputs.values()
                assert session.run(fetch.name, {{feed.name: x}}).tolist() == y
        assert "tf_unique" not in sys.modules
        """,
        tmp_path,
    )
