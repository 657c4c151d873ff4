"""The package's imports run one way, and an option that is half wired fails here."""

import ast
import graphlib
import inspect
import re
from pathlib import Path

import pytest
import tensorflow as tf

import tf_unique
from tf_unique._calls.options import Options

PACKAGE = Path(tf_unique.__file__).parent
# Each may import only from those before it.
LAYERS = [
    *("_process", "_tensors", "_calls", "_compose", "_backends", "_replicas"),
    *("_streams", "_embeddings", "_api", "layers", "optimizers", "onnx"),
]
OTHER_VALUES = {
    "out_idx": tf.int64,
    "sorted": True,
    "equal_nan": True,
    "size": 5,
    "fill_value": 9,
    "algorithm": "sort",
}
TAKERS = [
    *(getattr(tf_unique, name) for name in tf_unique.__all__ if name[0] in "ui"),
    tf_unique.duplicated,
    tf_unique.layers.Unique,
]


def imports_in(file):
    """Returns the dotted names that the file imports from the package."""
    return {
        f"{node.module}.{alias.name}".removeprefix("tf_unique.")
        for node in ast.walk(ast.parse(file.read_text()))
        if isinstance(node, ast.ImportFrom) and node.module.startswith("tf_unique")
        for alias in node.names
    }


def imports_of(folder):
    return {
        name for file in (PACKAGE / folder).rglob("*.py") for name in imports_in(file)
    }


def test_imports_run_one_way():
    assert {file.parent.name for file in PACKAGE.glob("*/__init__.py")} == {*LAYERS}
    for height, layer in enumerate(LAYERS, 1):
        used = {name.split(".")[0] for name in imports_of(layer)}
        assert used <= {*LAYERS[:height]}, layer


@pytest.mark.parametrize("folder", ["custom_ops", "stock_ops"])
def test_the_backends_do_not_use_each_other(folder):
    used = imports_of(f"_backends/{folder}")
    assert {name.split(".")[1] for name in used if "_backends" in name} == {folder}


def test_no_modules_import_each_other():
    def module_of(name):
        while name not in files:
            name = name.rpartition(".")[0]
        return name

    files = {
        ".".join(file.relative_to(PACKAGE).with_suffix("").parts).removesuffix(
            ".__init__"
        ): file
        for file in PACKAGE.glob("*/**/*.py")
    }
    imports = {
        module: {*map(module_of, imports_in(file))} for module, file in files.items()
    }
    assert {*graphlib.TopologicalSorter(imports).static_order()} == {*files}


def test_few_modules_know_of_xla():
    knowing = {
        str(file.relative_to(PACKAGE))
        for file in PACKAGE.rglob("*.py")
        if re.search(r"is_in_xla|_backends\.xla", file.read_text())
        and file.parent.name != "xla"
    }
    assert knowing == {
        "_backends/choice.py",
        "_process/xla.py",
        "_tensors/gathers.py",
    }


@pytest.mark.parametrize("taker", TAKERS, ids=lambda taker: taker.__name__)
def test_each_option_reaches_the_graph(taker):
    def graph_of(**options):
        x = tf.TensorSpec([4, 4] if "per_row" in taker.__name__ else [4], tf.int16)
        inputs = [x] * (1 + bool({"keys", "data"} & parameters.keys()))
        call = taker(**options, name="layer") if inspect.isclass(taker) else None
        traced = tf.function(lambda *x: call(*x) if call else taker(*x, **options))
        graph = traced.get_concrete_function(*inputs).graph.as_graph_def()
        # Each trace numbers its branches anew.
        return sorted(re.sub(r"(branch\d)_\d+", r"\1", str(graph)).splitlines())

    parameters = inspect.signature(taker).parameters
    assert OTHER_VALUES.keys() == {*Options._fields}
    if "algorithm" in parameters:  # These take all the options.
        assert OTHER_VALUES.keys() - parameters.keys() <= {"out_idx"}
    for name in OTHER_VALUES.keys() & parameters.keys():
        base = {"size": 3} if name == "fill_value" else {}
        assert graph_of(**base) == graph_of(**base)
        other = False if parameters[name].default is True else OTHER_VALUES[name]
        assert graph_of(**base, **{name: other}) != graph_of(**base), name
