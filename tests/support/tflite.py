"""Converts a function to TFLite, and runs it."""

import tensorflow as tf

import tf_unique

BUILTINS = [tf.lite.OpsSet.TFLITE_BUILTINS]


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


def run(model, **inputs):
    outputs = tf.lite.Interpreter(model_content=model).get_signature_runner()(**inputs)
    return [outputs[name] for name in sorted(outputs)]
