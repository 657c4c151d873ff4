"""Stored models keep loading, and programs keep working.

Each folder in stored/ belongs to one op format, and is never changed.
"""

import json
from pathlib import Path

import every_op
import expected_outputs
import interface
import keras
import pytest
import stored_iterators
import stored_lookups
import tensorflow as tf

import tf_unique
import tf_unique.layers

STORED = Path(__file__).parents[1] / "stored"
FORMATS = sorted(STORED.glob("format_?"))
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)
# The changelog has the upgrade steps of equal_nan. That of max_tokens breaks nothing.
CHANGED_DEFAULTS = {
    "equal_nan=False by keyword": "equal_nan=True by keyword",
    "max_tokens": "max_tokens=None",
}
BY_KIND_OF_KEYS = {"equal_nan=False by keyword": "equal_nan=None by keyword"}
NANS_ARE_REPEATS = ["duplicated", "drop_duplicates", "Vocabulary", "layers.Lookup"]


def recorded(folder):
    return json.loads((folder / "interface.json").read_text())


def keeps_op(old, new):
    """An op may only gain attributes that have defaults."""
    old, new = {"attr": [], **old}, {"attr": [], **new}
    gained = [attribute for attribute in new["attr"] if attribute not in old["attr"]]
    rest = [attribute for attribute in new["attr"] if attribute in old["attr"]]
    return {**new, "attr": rest} == old and all("defaultValue" in a for a in gained)


def keeps_signature(old, new):
    """A function may only gain optional parameters, at the end."""
    old, new = ([p for p in each if "**" not in p] for each in (old, new))
    return new[: len(old)] == old and all("=" in added for added in new[len(old) :])


@each_format
def test_the_model_loads_and_gives_its_outputs(folder, device):
    eager_ops = {"TfUnique>PlainUnique", "TfUnique>TakeText"}
    in_graphs = set(recorded(folder)["ops"]) - eager_ops
    assert tf_unique.custom_ops_in(folder / "model") == sorted(in_graphs)
    op_format = int(folder.name.removeprefix("format_"))
    expected_outputs.check(tf.saved_model.load(folder / "model"), op_format)


@pytest.mark.parametrize("folder", FORMATS[2:], ids=lambda path: path.name)
def test_the_checkpoint_and_the_keras_file_load(folder):
    visits = every_op.Visits()
    visits.vocabulary.clear()
    checkpoint = tf.train.Checkpoint(seen=visits.vocabulary)
    checkpoint.read(str(folder / "checkpoint")).assert_consumed()
    expected_outputs.check_visit(visits.visit)

    model = keras.saving.load_model(folder / "lookup.keras")
    words = tf.constant([[b"\0\xff", b""], [b"c", b"d"], [b"b", b"c"]])
    assert model(words, training=True).numpy().tolist() == [[3, 0], [4, 1], [2, 4]]


@pytest.mark.parametrize("folder", FORMATS[3:], ids=lambda path: path.name)
def test_the_state_of_streams_loads(folder):
    iterator, sharded = (
        iter(every_op.firsts()),
        tf_unique.ShardedVocabulary(tf.string, 3),
    )
    state = tf.train.Checkpoint(iterator=iterator, sharded=sharded)
    state.read(str(folder / "streams")).assert_consumed()
    # The buffers of format 4 hold batches that had only shrunk.
    expected = [[9], [4]] if folder.name == "format_4" else [[9, 4]]
    assert [batch.numpy().tolist() for batch in iterator] == expected
    assert sharded.counts_of(sharded.index_of(["c", "a"])).numpy().tolist() == [1, 2]


@pytest.mark.parametrize("folder", FORMATS[3:], ids=lambda path: path.name)
def test_the_weights_file_loads(folder):
    words = keras.Input([2], dtype="string")
    model = keras.Model(words, tf_unique.layers.Lookup(5, mask_token="")(words))
    model.load_weights(folder / "lookup.weights.h5")
    assert model(tf.constant([[b"\0\xff", b"b"]])).numpy().tolist() == [[3, 2]]


@pytest.mark.parametrize(
    "file",
    sorted(STORED.glob("format_*_iterators/*.index")),
    ids=lambda file: f"{file.parent.name}-{file.stem}",
)
@pytest.mark.quick
def test_an_iterator_goes_on_with_each_record_once(file):
    iterator, given = iter(stored_iterators.PIPELINES[file.stem]()), tf.Variable(0)
    state = tf.train.Checkpoint(iterator=iterator, given=given)
    state.read(str(file.with_suffix(""))).assert_consumed()
    assert stored_iterators.positions(iterator) == stored_iterators.FIRSTS[int(given) :]


@pytest.mark.parametrize("folder", ["format_4_keras", "format_5_keras"])
def test_a_checkpoint_of_a_lookup_is_whole_before_any_call(folder, tmp_path):
    path = str(STORED / folder / "one_hot")
    for _ in range(2):
        lookup = tf_unique.layers.Lookup(output_mode="one_hot")
        status = tf.train.Checkpoint(lookup=lookup).read(path)
        path = tf.train.Checkpoint(lookup=lookup).write(str(tmp_path / "again"))
        status.assert_consumed()
    assert lookup(["c"]).numpy().tolist() == [[0, 0, 0, 1]]
    with pytest.raises(ValueError, match="has trained or been loaded"):
        lookup.adapt(["c"])


@pytest.mark.parametrize("suffix", [".keras", ".weights.h5", ""])
@pytest.mark.parametrize("name", stored_lookups.LOOKUPS)
def test_a_lookup_that_grew_goes_on_growing(name, suffix, tmp_path):
    path = f"{STORED}/format_5_lookups/{name}{suffix}"
    model = stored_lookups.model_of(stored_lookups.LOOKUPS[name]())
    if suffix == ".keras":
        model = keras.saving.load_model(path)
    elif suffix:
        model.load_weights(path)
    else:
        tf.train.Checkpoint(lookup=model.layers[1]).read(path).assert_consumed()
    model.layers[1].refresh([7, 5], [])
    model.save(tmp_path / "again.keras")
    for each in (model, keras.saving.load_model(tmp_path / "again.keras")):
        ids = each(tf.constant([5, 9], tf.int64), training=True).numpy().tolist()
        assert ids == [2, 0 if name == "given" else 3]


def test_a_lookup_with_float_keys_and_no_key_dtype_loads_as_it_is():
    model = keras.saving.load_model(STORED / "format_4_keras/floats.keras")
    assert model(tf.constant([2.5, 7.0]), training=True).numpy().tolist() == [2, 3]


@pytest.mark.parametrize("name", tf_unique.optimizers.__all__)
@pytest.mark.parametrize("folder", FORMATS[4:], ids=lambda path: path.name)
def test_an_optimizer_goes_on_as_if_it_had_not_stopped(folder, name):
    stored = keras.saving.load_model(folder / f"{name}.keras")
    fresh = every_op.trained_model(getattr(tf_unique.optimizers, name)(0.5))
    assert every_op.train(stored) == pytest.approx(every_op.train(fresh))


@pytest.mark.parametrize("folder", FORMATS[5:], ids=lambda path: path.name)
def test_the_training_step_runs(folder):
    """It takes no `device`, as the stand-in for a GPU has no stock scatter."""
    model = tf.saved_model.load(folder / "model")
    expected_outputs.check_step(model.training.step)


@pytest.mark.parametrize("folder", FORMATS[5:], ids=lambda path: path.name)
def test_an_embedding_bag_loads(folder):
    if "quantization_config" not in keras.layers.Embedding(1, 1).get_config():
        pytest.skip("this Keras is older than the file's Embedding")
    model = keras.saving.load_model(folder / "bag.keras")
    assert model(tf.constant([[0, 1, 2]], tf.int64)).numpy().tolist() == [[6]]


def by_weights_file(model, folder):
    model.load_weights(folder / "nans.weights.h5")


def by_checkpoint(model, folder):
    status = tf.train.Checkpoint(model).read(str(folder / "nans"))
    status.assert_existing_objects_matched().assert_consumed()


@pytest.mark.parametrize("load", [by_weights_file, by_checkpoint, None])
def test_a_lookup_of_format_3_keeps_its_rule_for_nan(load):
    """It was trained on [nan, 1, nan], when the default was equal_nan=False."""
    folder = STORED / "format_3_keras"
    x = keras.Input([], dtype="float32")
    model = keras.Model(x, keras.layers.Embedding(9, 1)(tf_unique.layers.Lookup(9)(x)))
    if load:
        load(model, folder)
    elif "quantization_config" not in model.layers[2].get_config():
        pytest.skip("this Keras is older than the file's Embedding")
    else:
        model = keras.saving.load_model(folder / "nans.keras")
    assert model.layers[1].equal_nan is False
    assert model(tf.constant([1.0, float("nan")])).numpy().tolist() == [[2], [0]]


@each_format
def test_the_op_definitions(folder):
    current = interface.describe_ops()
    for name, old in recorded(folder)["ops"].items():
        assert keeps_op(old, current[name]), name


@each_format
def test_the_public_signatures(folder):
    current = interface.describe_python()
    for name, old in recorded(folder)["python"].items():
        changes = CHANGED_DEFAULTS if name in NANS_ARE_REPEATS else BY_KIND_OF_KEYS
        assert keeps_signature([changes.get(p, p) for p in old], current[name]), name


def test_the_comparisons_notice_a_break():
    old = recorded(FORMATS[0])["ops"]["TfUnique>Unique"]
    optional = {"name": "new", "type": "bool", "defaultValue": {"b": False}}
    assert keeps_op(old, {**old, "attr": [*old["attr"], optional]})
    assert not keeps_op(old, {**old, "attr": [*old["attr"], {"name": "required"}]})
    assert not keeps_op(old, {**old, "attr": old["attr"][:-1]})
    assert not keeps_op(old, {**old, "outputArg": old["outputArg"][::-1]})
    assert keeps_signature(["x"], ["x", "new=1"])
    assert not keeps_signature(["x"], ["x", "new"])
    assert not keeps_signature(["x", "a=1"], ["x", "a=2"])
