"""A portable model converts to ONNX, as stock unique does."""

import numpy as np
import pytest
import tensorflow as tf
from reference import assert_same_bits

import tf_unique

# The version matrix leaves them out, as they do not install beside every TensorFlow.
tf2onnx = pytest.importorskip("tf2onnx")
onnxruntime = pytest.importorskip("onnxruntime")


@pytest.mark.parametrize("function", [tf_unique.unique, tf_unique.unique_with_counts])
@pytest.mark.parametrize("dtype", ["int64", "int32", "int8", "uint8", "uint32", "bool"])
@pytest.mark.parametrize("out_idx", [tf.int32, tf.int64])
def test_integers(function, dtype, out_idx):
    x = np.array([8, 3, 8, 5, 0]).astype(dtype)
    signature = [tf.TensorSpec([None], dtype, "x")]
    with tf_unique.portable():
        traced = tf.function(lambda x: tuple(function(x, out_idx)), signature)
        model, _ = tf2onnx.convert.from_function(traced, signature)
    session = onnxruntime.InferenceSession(model.SerializeToString())
    assert_same_bits(session.run(None, {"x": x}), tuple(function(x, out_idx)))
