"""The ways to run `function(x, **options)`."""

import functools

import tensorflow as tf

import tf_unique


def as_input(x):
    return x if isinstance(x, tf.RaggedTensor) else tf.convert_to_tensor(x)


def eager(function, x, **options):
    return function(x, **options)


def graph(function, x, **options):
    return tf.function(lambda x: function(x, **options), autograph=False)(as_input(x))


def shapeless(function, x, **options):
    """The rank and the axis are known only at run time."""
    x = as_input(x)
    spec = (
        tf.type_spec_from_value(x)
        if isinstance(x, tf.RaggedTensor)
        else tf.TensorSpec(None, x.dtype)
    )
    axis = options.pop("axis", None)
    if axis is None:
        traced = tf.function(lambda x: function(x, **options), input_signature=[spec])
        return traced(x)
    traced = tf.function(
        lambda x, axis: function(x, axis=axis, **options),
        input_signature=[spec, tf.TensorSpec(None, tf.int32)],
    )
    return traced(x, tf.constant(axis, tf.int32))


def xla(function, x, **options):
    return _compile_and_run(
        lambda x: function(x, **options), as_input(x), autograph=False
    )


def xla_without_dimensions(function, x, **options):
    x = as_input(x)
    signature = [tf.TensorSpec([None] * x.shape.rank, x.dtype)]
    return _compile_and_run(
        lambda x: function(x, **options), x, input_signature=signature
    )


def _compile_and_run(function, x, **tracing):
    jit = functools.partial(tf.function, jit_compile=True, **tracing)
    if x.dtype != tf.bfloat16 or min(x.shape, default=0) > 1:
        return jit(function)(x)
    # XLA damages such thin results as it stores them (see docs/deployment.md).
    bits = jit(lambda x: _bitcast_all(function(x), tf.bfloat16, tf.int16))(x)
    return _bitcast_all(bits, tf.int16, tf.bfloat16)


def _bitcast_all(outputs, old, new):
    return tf.nest.map_structure(
        lambda output: tf.bitcast(output, new) if output.dtype == old else output,
        outputs,
    )


def _portable(route):
    def run(function, x, **options):
        with tf_unique.portable():
            return route(function, x, **options)

    return run


ROUTES = {
    "eager": eager,
    "graph": graph,
    "shapeless": shapeless,
    "portable eager": _portable(eager),
    "portable graph": _portable(graph),
    "portable shapeless": _portable(shapeless),
    "xla": xla,
    "xla without dimensions": xla_without_dimensions,
}
