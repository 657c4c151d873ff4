"""The ways to run `function(x, **options)`."""

import tensorflow as tf

import tf_unique


def as_input(x):
    """A tuple holds several inputs."""
    if isinstance(x, tuple):
        return tuple(map(as_input, x))
    return x if isinstance(x, tf.RaggedTensor) else tf.convert_to_tensor(x)


def eager(function, x, **options):
    return function(x, **options)


def graph(function, x, **options):
    return tf.function(lambda x: function(x, **options), autograph=False)(as_input(x))


def shapeless(function, x, **options):
    """The rank and the axis are known only at run time."""
    x = as_input(x)
    spec = tf.nest.map_structure(
        lambda x: (
            tf.type_spec_from_value(x)
            if isinstance(x, tf.RaggedTensor)
            else tf.TensorSpec(None, x.dtype)
        ),
        x,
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


def v1_graph(function, x, **options):
    """Here `==` on tensors compares their identity."""
    x = as_input(x)
    parts = tf.nest.flatten(x, expand_composites=True)
    with tf.Graph().as_default(), tf.compat.v1.Session() as session:
        inputs = [tf.compat.v1.placeholder(part.dtype, part.shape) for part in parts]
        outputs = function(tf.nest.pack_sequence_as(x, inputs, True), **options)
        feeds = {input: part.numpy() for input, part in zip(inputs, parts)}
        symbols = tf.nest.flatten(outputs, expand_composites=True)
        results = session.run(symbols, feeds)
    tensors = [tf.constant(r, s.dtype) for r, s in zip(results, symbols)]
    return tf.nest.pack_sequence_as(outputs, tensors, expand_composites=True)


def xla(function, x, **options):
    compiled = tf.function(
        lambda x: function(x, **options), jit_compile=True, autograph=False
    )
    return compiled(as_input(x))


def xla_without_dimensions(function, x, **options):
    x = as_input(x)
    signature = [
        tf.nest.map_structure(
            lambda x: tf.TensorSpec([None] * x.shape.rank, x.dtype), x
        )
    ]
    return tf.function(lambda x: function(x, **options), signature, jit_compile=True)(x)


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
    "portable v1 graph": _portable(v1_graph),
    "xla": xla,
    "xla without dimensions": xla_without_dimensions,
}
