"""Carries out a call with stock ops, for XLA, TFLite, ONNX and plain servers.

Two habits keep it right in every mode of TensorFlow. Tensors are compared with
`tf.equal`, because `==` compares identity in a `tf.compat.v1` graph. And a number
that may not fit int32 is an `np.int64`, because TensorFlow's NumPy promotion would
overflow on a Python int.
"""
