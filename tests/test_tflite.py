"""A portable model converts to TFLite."""

import numpy as np
import pytest
import tensorflow as tf
from reference import assert_same_bits

import tf_unique

BUILTINS = [tf.lite.OpsSet.TFLITE_BUILTINS]
IDS = np.int64([7, 5, 7, 9, 5, 5])
FLOATS = np.float32([1.5, np.nan, -0.0, 1.5, 0.0, np.nan])


def convert(function, x, ops):
    with tf_unique.portable():
        module = tf.Module()
        module.run = tf.function(
            lambda x: {f"out{i}": t for i, t in enumerate(function(x))}
        )
        spec = tf.TensorSpec([None, *x.shape[1:]], x.dtype)
        traced = module.run.get_concrete_function(spec)
    converter = tf.lite.TFLiteConverter.from_concrete_functions([traced], module)
    converter.target_spec.supported_ops = ops
    return converter.convert()


def per_row(x):
    y, idx, count = tf_unique.unique_per_row(x)
    return y.values, y.row_splits, idx, count.values


@pytest.mark.parametrize(
    ("function", "x"),
    [
        (tf_unique.unique, IDS),
        (tf_unique.unique, IDS.astype(np.int32)),
        (tf_unique.unique, IDS.astype(np.uint8)),
        (tf_unique.unique, FLOATS),
        (tf_unique.unique_all, IDS),
        (tf_unique.unique_all, FLOATS),
        (lambda x: tf_unique.unique_all(x, sorted=True), IDS),
        (lambda x: tf_unique.unique_all(x, size=4), IDS),
        (lambda x: tf_unique.unique_all(x, axis=0), IDS.reshape(3, 2) % 2),
        (tf_unique.unique_consecutive, IDS),
        (per_row, IDS.reshape(2, 3)),
        (tf_unique.unique, IDS.astype(np.int8)),
        (tf_unique.unique, IDS.astype(np.int16)),
        (tf_unique.unique, IDS > 5),
    ],
)
def test_with_builtins_alone(function, x):
    interpreter = tf.lite.Interpreter(model_content=convert(function, x, BUILTINS))
    outputs = interpreter.get_signature_runner()(x=x)
    assert_same_bits([outputs[name] for name in sorted(outputs)], tuple(function(x)))


@pytest.mark.parametrize(
    "dtype", ["uint16", "uint32", "uint64", "float16", "float64", "complex64", "bytes"]
)
def test_other_dtypes_convert_with_select_ops(dtype):
    ops = [*BUILTINS, tf.lite.OpsSet.SELECT_TF_OPS]
    assert b"TfUnique" not in convert(tf_unique.unique, IDS.astype(dtype), ops)
