"""Exported models in other processes: with the package, its library, or neither."""

import os
from concurrent.futures import ThreadPoolExecutor

import pytest
import tensorflow as tf
from every_op import EveryOp
from processes import run_python

import tf_unique

pytestmark = pytest.mark.medium

ALL_OPS = [
    "TfUnique>IndexOf",
    "TfUnique>IndexOfRecords",
    "TfUnique>Positions",
    "TfUnique>Reduce",
    "TfUnique>Unique",
    "TfUnique>UniqueConsecutive",
    "TfUnique>UniquePerRow",
    "TfUnique>UniqueV2",
]
SUPPORT = os.path.join(os.path.dirname(__file__), "../support")
LOAD_AND_CHECK = """
import sys, tensorflow as tf
{setup}
sys.path.append({tests!r})
import expected_outputs
expected_outputs.check(tf.saved_model.load(sys.argv[1]))
assert ("tf_unique" in sys.modules) == {has_package}
"""


def load_elsewhere(folder, setup, has_package=False, succeeds=True):
    code = LOAD_AND_CHECK.format(setup=setup, tests=SUPPORT, has_package=has_package)
    return run_python(code, folder, succeeds=succeeds)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder = tmp_path_factory.mktemp("model")
    tf.saved_model.save(EveryOp(), folder)
    return folder


def test_with_the_package(model):
    assert tf_unique.custom_ops_in(model) == ALL_OPS
    load_elsewhere(model, "import tf_unique", has_package=True)


def test_with_the_library_alone(model):
    load_elsewhere(model, f"tf.load_op_library({tf_unique.library_path()!r})")


@pytest.mark.slow
def test_with_neither_it_names_the_op(model):
    assert "TfUnique>" in load_elsewhere(model, "", succeeds=False)


def test_a_portable_model_needs_neither(tmp_path):
    with tf_unique.portable():
        tf.saved_model.save(EveryOp(), tmp_path)
    assert tf_unique.custom_ops_in(tmp_path) == []
    load_elsewhere(tmp_path, "")


@pytest.mark.slow
def test_the_check_command(model):
    command = "import runpy; runpy.run_module('tf_unique', run_name='__main__')"
    assert "TfUnique>UniqueV2" in run_python(command, "check", model, succeeds=False)


@pytest.mark.parametrize("content", [None, b"", b"\xff\xff"])
def test_checking_something_that_is_no_model(tmp_path, content):
    if content is not None:
        (tmp_path / "saved_model.pb").write_bytes(content)
    with pytest.raises(ValueError, match="saved_model must be the folder of a"):
        tf_unique.custom_ops_in(tmp_path)


def traces_a_custom_op():
    traced = tf.function(lambda: tf_unique.unique([1])).get_concrete_function()
    return any("TfUnique" in op.type for op in traced.graph.get_operations())


def test_portable_nests_spans_threads_and_ends():
    with pytest.raises(KeyError), tf_unique.portable():
        with tf_unique.portable():
            pass
        with ThreadPoolExecutor() as pool:
            assert not pool.submit(traces_a_custom_op).result()
        raise KeyError
    assert traces_a_custom_op()
