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
import tensorflow as tf

import tf_unique
import tf_unique.layers

FORMATS = sorted((Path(__file__).parents[1] / "stored").iterdir())
each_format = pytest.mark.parametrize("folder", FORMATS, ids=lambda path: path.name)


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
    return new[: len(old)] == old and all("=" in added for added in new[len(old) :])


@each_format
def test_the_model_loads_and_gives_its_outputs(folder, device):
    in_graphs = set(recorded(folder)["ops"]) - {"TfUnique>PlainUnique"}  # It is eager.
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


@each_format
def test_the_op_definitions(folder):
    current = interface.describe_ops()
    for name, old in recorded(folder)["ops"].items():
        assert keeps_op(old, current[name]), name


@each_format
def test_the_public_signatures(folder):
    current = interface.describe_python()
    for name, old in recorded(folder)["python"].items():
        assert keeps_signature(old, current[name]), name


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
