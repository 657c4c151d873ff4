"""With legacy Keras or another backend, a call is right or is refused."""

import importlib.util

import pytest
from processes import run_python

pytestmark = pytest.mark.slow


def test_the_functions_need_no_working_keras():
    absent = next(b for b in ("jax", "openvino") if not importlib.util.find_spec(b))
    code = """
        import sys, tensorflow as tf, tf_unique
        assert tf_unique.unique([7, 5, 7]).idx.numpy().tolist() == [0, 1, 0]
        assert tf_unique.ShardedVocabulary(tf.int64, 2).add([7]).is_first[0]
        assert "keras" not in sys.modules
    """
    run_python(code, KERAS_BACKEND=absent)


def test_the_layers_refuse_another_backend():
    if not importlib.util.find_spec("torch"):
        pytest.skip("PyTorch is not installed")
    code = """
        import pytest, tf_unique
        for make in (tf_unique.layers.Unique, tf_unique.layers.Lookup):
            with pytest.raises(RuntimeError, match="'torch'. Set KERAS_BACKEND=t"):
                make()
    """
    run_python(code, KERAS_BACKEND="torch")


LEGACY = """
    import os, sys, pytest, tensorflow as tf, tf_unique
    assert "keras" not in sys.modules
    os.chdir(sys.argv[1])

    class Counter(tf.keras.layers.Layer):
        def __init__(self):
            super().__init__()
            self.tables = {"ids": (tf_unique.Vocabulary(tf.int64),)}

        def call(self, x):
            return self.tables["ids"][0].add(x).idx

    class Looking(tf.keras.layers.Layer):
        def __init__(self):
            super().__init__()
            self.lookup = tf_unique.layers.Lookup(9, key_dtype="int64")

        def call(self, x):
            return self.lookup(x, training=True)

    x = tf.constant([7, 5, 9], tf.int64)
    for kind in (Counter, Looking):
        model, *others = (
            tf.keras.Sequential([tf.keras.Input([], dtype="int64"), kind()])
            for _ in range(3)
        )
        expected = model(x).numpy().tolist()
        for name in ("it.h5", "it.weights.h5"):
            with pytest.raises(ValueError, match="this kind of file would lose"):
                model.save_weights(name)
        model.save_weights("weights")
        others[0].load_weights("weights")
        others[1].set_weights(model.get_weights())
        for other in others:
            assert other(x[::-1]).numpy().tolist() == expected[::-1]
"""


def test_legacy_keras_loses_no_keys(tmp_path):
    if not importlib.util.find_spec("tf_keras"):
        pytest.skip("tf_keras is not installed")
    run_python(LEGACY, tmp_path, TF_USE_LEGACY_KERAS=1)
