"""A Keras 3 layer that calls us."""

import contextlib

import keras
import numpy as np
import pytest
import tensorflow as tf
from processes import run_python
from reference import assert_same_bits

import tf_unique

IDS = np.random.default_rng(0).integers(0, 10, [16, 4])


@keras.saving.register_keras_serializable("tests")
class DedupedEmbedding(keras.layers.Layer):
    def build(self, _):
        self.table = self.add_weight(shape=(10, 3), initializer="normal")

    def call(self, ids):
        distinct, idx = tf_unique.unique_v2(ids)
        return tf.gather(tf.gather(self.table, distinct), idx)


def make_model(embedding, jit_compile):
    ids = keras.Input([4], dtype="int64")
    model = keras.Model(ids, keras.ops.sum(embedding(ids), axis=(1, 2)))
    model.set_weights([np.linspace(0, 1, 30).reshape(10, 3)])
    model.compile("sgd", "mse", jit_compile=jit_compile)
    model.fit(IDS, IDS[:, 0] * 1.0, batch_size=8, epochs=2, shuffle=False, verbose=0)
    return model


@pytest.mark.parametrize("jit_compile", [False, True])
def test_fit_save_reload_and_export(tmp_path, jit_compile):
    model = make_model(DedupedEmbedding(), jit_compile)
    assert model.jit_compile == jit_compile
    expected = make_model(keras.layers.Embedding(10, 3), False)(IDS)
    model.save(tmp_path / "model.keras")
    reloaded = keras.saving.load_model(tmp_path / "model.keras")
    outputs = [model.predict(IDS, verbose=0), reloaded.predict(IDS, verbose=0)]
    for route in (contextlib.nullcontext, tf_unique.portable):
        folder = str(tmp_path / route.__name__)
        with route():
            keras.saving.load_model(tmp_path / "model.keras").export(folder)
        assert bool(tf_unique.custom_ops_in(folder)) == (
            route is not tf_unique.portable
        )
        exported = tf.saved_model.load(folder)
        # Through the signature, as some Keras versions wrap the input in a list.
        outputs.append(exported.signatures["serve"](tf.constant(IDS))["output_0"])
    for output in outputs:
        np.testing.assert_allclose(output, expected, rtol=1e-4)


@pytest.mark.parametrize(
    ("dtype", "x", "options"),
    [
        ("int64", IDS, {}),
        ("int64", IDS % 2, {"axis": np.int64(0), "sorted": True, "out_idx": tf.int64}),
        ("float64", 1 + IDS * 1e-12, {"size": 12, "fill_value": np.nan}),
        ("string", IDS.astype(bytes), {"size": 12, "fill_value": b"\xff"}),
        ("complex64", IDS * 1j, {"size": 12, "fill_value": 2j}),
    ],
    ids=["ids", "rows", "float64", "string", "complex"],
)
def test_the_layer_is_symbolic_and_reloads(tmp_path, dtype, x, options):
    x, keys = tf.constant(x, dtype), keras.Input([4], dtype=dtype)
    y, idx, count = tf_unique.layers.Unique(**options)(keys)
    assert y.shape == ((None, 4) if "axis" in options else (options.get("size"),))
    model = keras.Model(keys, [y, idx, count])
    model.save(tmp_path / "model.keras")
    expected = tf_unique.unique_with_counts_v2(x, **options)
    for each in (model, keras.saving.load_model(tmp_path / "model.keras")):
        assert_same_bits(each(x), expected)


@pytest.mark.skipif(not hasattr(keras.KerasTensor([]), "ragged"), reason="old Keras")
def test_idx_is_ragged_if_the_input_is():
    keys = keras.Input([None], dtype="int64", ragged=True)
    outputs = tf_unique.layers.Unique()(keys)
    assert [output.ragged for output in outputs] == [False, True, False]
    idx = keras.Model(keys, outputs.idx)(tf.ragged.constant([[7, 5], [5]], tf.int64))
    assert idx.to_list() == [[0, 1], [1]]


@pytest.mark.slow
def test_the_layers_load_only_when_used():
    run_python(
        """
        import sys, tf_unique
        assert "tf_unique.layers" not in sys.modules and not hasattr(tf_unique, "layer")
        assert tf_unique.layers.Unique(name="dedup").name == "dedup"
        """
    )


def test_a_layer_on_records_keeps_its_fill_values(tmp_path):
    columns = {
        "id": keras.Input([], dtype="int64", name="id"),
        "score": keras.Input([], name="score"),
    }
    layer = tf_unique.layers.Unique(size=2, fill_value={"id": -1, "score": 0.5})
    keras.Model(columns, layer(columns).y).save(tmp_path / "model.keras")
    model = keras.saving.load_model(tmp_path / "model.keras")
    y = model({"id": tf.constant([7, 7], tf.int64), "score": tf.constant([1.0, 1.0])})
    assert {name: column.numpy().tolist() for name, column in y.items()} == {
        "id": [7, -1],
        "score": [1, 0.5],
    }


@pytest.mark.skipif(not hasattr(keras.KerasTensor([]), "ragged"), reason="old Keras")
def test_ragged_rows_as_keys_in_a_model():
    rows = keras.Input([None], dtype="int32", ragged=True)
    y, idx, _ = tf_unique.layers.Unique(0)(rows)
    assert y.ragged and not idx.ragged
    found = keras.Model(rows, y)(tf.ragged.constant([[6, 2], [], [6, 2]]))
    assert found.to_list() == [[6, 2], []]
