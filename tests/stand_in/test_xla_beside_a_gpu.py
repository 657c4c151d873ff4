"""XLA on a machine that shows a GPU. It cannot compile for the stand-in itself."""

import pytest
from processes import run_python

KERAS = """
import sys, keras, numpy as np, tensorflow as tf, tf_unique

if sys.argv[1] == "True":
    tf_unique.accelerate_xla()
routes = set()

class Deduped(keras.layers.Embedding):
    def call(self, ids):
        y, idx = tf_unique.unique_v2(ids)
        if tf.__internal__.get_enclosing_xla_context() is not None:
            routes.add("kernels" if y.op.type.startswith("TfUnique") else "stock ops")
        return tf.gather(super().call(y), idx)

ids = np.random.default_rng(0).integers(0, 10, [16, 4])
weights = []
with tf.device("CPU:0"):
    for layer in (Deduped, keras.layers.Embedding):
        model = keras.Sequential([keras.Input([4], dtype="int64"), layer(10, 1)])
        model.set_weights([np.linspace(0, 1, 10)[:, None]])
        model.compile("sgd", "mse", jit_compile="auto")
        assert model.jit_compile is True
        model.fit(ids, ids[..., None] * 1.0, batch_size=8, shuffle=False, verbose=0)
        weights += model.get_weights()
np.testing.assert_allclose(*weights, rtol=1e-5)
print("Trained on", *routes)
"""


@pytest.mark.parametrize(
    ("accelerates", "machine", "route", "log"),
    [
        (False, {}, "stock ops", "call tf_unique.accelerate_xla()"),
        (True, {}, "kernels", None),
        (
            True,
            {"STAND_IN_GPUS": 30},
            "stock ops",
            "many times slower. GPU 0",
        ),
    ],
)
def test_keras_turns_xla_on_by_itself(accelerates, machine, route, log):
    output = run_python(KERAS, accelerates, **machine)
    assert f"Trained on {route}\n" in output
    assert output.count(log) == 1 if log else "accelerate_xla" not in output


def test_keras_leaves_xla_off_for_strings():
    run_python(
        """
        import keras, tensorflow as tf, tf_unique
        words = keras.Input([2], dtype="string")
        model = keras.Model(words, tf_unique.layers.Unique()(words).idx)
        model.compile(jit_compile="auto")
        assert model.jit_compile is False
        assert model.predict(tf.constant([["a", "a"]])).tolist() == [[0, 0]]
        """
    )
