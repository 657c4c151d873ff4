"""The ways to run `function(x, **options)`.

Each function of PREPARERS returns a call that takes many inputs of one shape and dtype
through one graph. Each of ROUTES makes one call.
"""

import functools
import random

import numpy as np
import tensorflow as tf

import tf_unique
from tf_unique._process.tracing import portable_scopes


def as_input(x):
    """A tuple holds several inputs."""
    if isinstance(x, tuple):
        return tuple(map(as_input, x))
    return x if isinstance(x, tf.RaggedTensor) else tf.convert_to_tensor(x)


def _eager(function, **options):
    return lambda x: function(x, **options)


def _graph(function, **options):
    traced = tf.function(_eager(function, **options), autograph=False)
    return lambda x: traced(as_input(x))


def _with_specs(spec_of, function, jit_compile=False):
    """The first input decides the signature."""
    traced = None

    def call(*inputs):
        nonlocal traced
        inputs = as_input(inputs)
        if traced is None:
            signature = tf.nest.map_structure(spec_of, inputs)
            traced = tf.function(function, signature, jit_compile=jit_compile)
        return traced(*inputs)

    return call


def _shapeless(function, **options):
    """The rank and the axis are known only at run time."""

    def spec_of(x):
        is_ragged = isinstance(x, tf.RaggedTensor)
        return tf.type_spec_from_value(x) if is_ragged else tf.TensorSpec(None, x.dtype)

    axis = options.pop("axis", None)
    if axis is None:
        return _with_specs(spec_of, _eager(function, **options))
    call = _with_specs(spec_of, lambda x, axis: function(x, axis=axis, **options))
    return lambda x: call(x, tf.constant(axis, tf.int32))


def _v1_graph(function, **options):
    """Here `==` on tensors compares their identity."""
    session = inputs = outputs = None

    def call(x):
        nonlocal session, inputs, outputs
        x = as_input(x)
        parts = tf.nest.flatten(x, expand_composites=True)
        if session is None:
            with tf.Graph().as_default():
                inputs = [tf.compat.v1.placeholder(p.dtype, p.shape) for p in parts]
                outputs = function(tf.nest.pack_sequence_as(x, inputs, True), **options)
                session = tf.compat.v1.Session()
        symbols = tf.nest.flatten(outputs, expand_composites=True)
        results = session.run(symbols, {i: p.numpy() for i, p in zip(inputs, parts)})
        tensors = [tf.constant(r, s.dtype) for r, s in zip(results, symbols)]
        return tf.nest.pack_sequence_as(outputs, tensors, expand_composites=True)

    return call


def _xla(function, **options):
    compiled = tf.function(
        _eager(function, **options), jit_compile=True, autograph=False
    )
    return lambda x: compiled(as_input(x))


def _xla_without_dimensions(function, **options):
    """Tracing knows only the ranks, and compiling knows the shapes."""
    return _with_specs(
        lambda x: tf.TensorSpec([None] * x.shape.rank, x.dtype),
        _eager(function, **options),
        jit_compile=True,
    )


def choose_spares(shapes, choices, unmasked, tied, one_mask):
    """Returns for each shape the spare slices of each axis that has a mask."""
    spares = [
        {
            axis: choices.choice([0, 0, 1, 2])
            for axis in range(len(shape))
            if axis not in unmasked and choices.random() < 0.7
        }
        for shape in shapes
    ]
    for first, second in tied:
        if first not in spares[0]:
            spares[1].pop(second, None)
        elif one_mask or shapes[0][first] == 0 or second not in spares[1]:
            spares[1][second] = spares[0][first]
    return spares


def _xla_with_masks(function, mask_seed=0, unmasked=(), tied=(), **options):
    """Any dimension of any input may have a length that XLA learns only at run time.

    Such a dimension arrives with up to two spare slices, which a mask then drops.
    `unmasked` lists axes that have none. `tied` lists pairs of axes, of the first input
    and of the second, that have one length. Stock ops need one mask for both.
    """

    def one_mask():
        return bool(tied and portable_scopes)

    def add_spares(x, spares):
        """Returns the longer array, and the mask of each dimension that has one."""
        widths = [(0, spares.get(axis, 0)) for axis in range(x.shape.rank)]
        longer = np.pad(x, widths, constant_values=1) if spares else x
        return tf.constant(longer), {
            axis: tf.range(longer.shape[axis]) < x.shape[axis] for axis in spares
        }

    def drop_spares(x, masks):
        kept = {axis: tf.size(tf.where(mask)) for axis, mask in masks.items()}
        if len(kept) == 1 and 0 not in x.shape and not one_mask():
            ((axis, length),) = kept.items()
            return tf.gather(x, tf.range(length), axis=axis)
        # XLA's own gather fails on an array that is empty, or masked already.
        ends = [kept.get(axis, n) if n else 0 for axis, n in enumerate(x.shape)]
        return x[tuple(map(slice, ends))] if kept else x

    @functools.partial(tf.function, jit_compile=True, autograph=False)
    def compiled(inputs, is_tuple):
        inputs = [(x, {**masks}) for x, masks in inputs]
        for first, second in tied if one_mask() else ():
            if first in inputs[0][1]:
                inputs[1][1][second] = inputs[0][1][first]
        parts = tuple(drop_spares(*each) for each in inputs)
        return function(parts if is_tuple else parts[0], **options)

    def call(x):
        x, choices = as_input(x), random.Random(mask_seed)
        parts = tf.nest.flatten(x)
        shapes = [part.shape for part in parts]
        spares = choose_spares(shapes, choices, unmasked, tied, one_mask())
        inputs = [*map(add_spares, parts, spares)]
        return compiled(inputs, isinstance(x, tuple))

    return call


def _portable(prepare):
    return lambda function, **options: tf_unique.portable()(
        prepare(function, **options)
    )


PREPARERS = {
    "eager": _eager,
    "graph": _graph,
    "shapeless": _shapeless,
    "xla": _xla,
    "xla without dimensions": _xla_without_dimensions,
    "xla with masks": _xla_with_masks,
}
PREPARERS |= {f"portable {name}": _portable(each) for name, each in PREPARERS.items()}
PREPARERS["portable v1 graph"] = _portable(_v1_graph)

PORTABLE = [name for name in PREPARERS if name.startswith("portable")]
MASKED = ["xla with masks", "portable xla with masks"]
BY_RANK = ["xla without dimensions", "portable xla without dimensions"]
SHAPELESS = ["shapeless", "portable shapeless"]
COMPILED = ["xla", "portable xla", *BY_RANK, *MASKED]
UNCOMPILED = [name for name in PREPARERS if name not in COMPILED]
# conftest.py gives these markers to each test that has such a `route`.
MARKERS = {
    "xla": COMPILED,
    "portable": PORTABLE,
    "run_time_shapes": SHAPELESS + BY_RANK + MASKED,
}


def _once(prepare):
    return lambda function, x, **options: prepare(function, **options)(x)


ROUTES = {name: _once(prepare) for name, prepare in PREPARERS.items()}
xla = ROUTES["xla"]
