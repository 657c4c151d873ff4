"""Keeps lengths that XLA learns only at run time away from its ops.

After a mask or a unique, a dimension has a bound, which XLA knows when it compiles, and
a length, which it does not. Many of its ops get such a tensor wrong or crash on it,
above all reshapes and gradients. So a call pads its input up to the bounds, works on
plain arrays, and cuts its results down at the end:

    x [7, 5], bound 4  -pad->  [7, 5, 0, 0]  ...  y [7, 5, 0, 0]  -cut->  [7, 5]
"""

from __future__ import annotations

from collections.abc import Callable

import tensorflow as tf

from tf_unique._backends.xla import proofs
from tf_unique._process.xla import is_in_xla
from tf_unique._tensors import bits, derivatives
from tf_unique._tensors.arithmetic import broadcast_over
from tf_unique._tensors.gathers import gather_densely


def may_have_padding(x: tf.Tensor) -> bool:
    return not x.shape.is_fully_defined()


def bounds_of(x: tf.Tensor) -> tf.Tensor:
    """Returns a shape that is a constant to the compiler."""
    return _bounds_of(x) if may_have_padding(x) else tf.shape(x)


def lengths_of(x: tf.Tensor) -> tf.Tensor:
    return _within(_bounds_of(x), tf.shape(x)) if may_have_padding(x) else tf.shape(x)


def is_fixed(length: tf.Tensor, bound: tf.Tensor) -> tf.Tensor:
    """Returns a constant: whether the compiler knows that a length is its bound."""
    return tf.equal(_bounds_of(tf.range(bound - length))[0], 0)


def pad(x: tf.Tensor, bounds: tf.Tensor | None = None, fill: int = 0) -> tf.Tensor:
    """Returns `x` as an array of its own bounds, or of others that hold its lengths."""
    if bounds is None and x.shape.is_fully_defined():
        return x
    array = _pad(x, lengths_of(x), bounds_of(x) if bounds is None else bounds, fill)
    if bounds is None:
        array.set_shape(x.shape)
    return array


def pad_like(x: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
    """Pads `x` to the bounds of a tensor that has the same lengths."""
    return _shaped_like(pad(x, bounds_of(other)), other)


def pad_front_like(x: tf.Tensor, other: tf.Tensor) -> tf.Tensor:
    """The same, where `other` has only the leading dimensions of `x`."""
    rank = tf.rank(other) if other.shape.rank is None else other.shape.rank
    array = pad(x, tf.concat([bounds_of(other), bounds_of(x)[rank:]], 0))
    if other.shape.rank is not None:
        array.set_shape(other.shape + x.shape[rank:])
    return array


def cut(array: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """Returns the front of each dimension of an array that `pad` could have made."""
    return _cut(array, lengths, tf.shape(array))


def cut_like(array: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    """Undoes `pad(x)`."""
    array = _shaped_like(_cut(array, lengths_of(x), bounds_of(x)), x)
    for axis in range(x.shape.rank or 0):
        proofs.same_length(array, axis, x, axis)
    return array


def copy(x: tf.Tensor) -> tf.Tensor:
    """Returns a copy of a result that a gradient also needs.

    A compiled function hands both to a tape outside it, and XLA returns junk as the
    lengths of a tensor that it returns twice.
    """
    return cut_like(pad(x), x) if may_have_padding(x) else x


def flatten(x: tf.Tensor) -> tf.Tensor:
    """Returns a padded vector that starts with the elements of `x`."""
    flat = pad(x) if x.shape.rank == 1 else tf.reshape(pad(x), [-1])
    if not _has_inner_padding(x):
        return flat
    return _elements_at(flat, _coordinates(tf.size(flat), lengths_of(x)), bounds_of(x))


def unflatten(flat: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    """Undoes `flatten(x)`."""
    if _has_inner_padding(x):
        flat = _elements_at(
            flat, _coordinates(tf.size(flat), bounds_of(x)), lengths_of(x)
        )
    return cut_like(tf.reshape(flat, bounds_of(x)), x)


def _has_inner_padding(x: tf.Tensor) -> bool:
    return not x.shape[1:].is_fully_defined()


def _elements_at(
    flat: tf.Tensor, coordinates: tf.Tensor, shape: tf.Tensor
) -> tf.Tensor:
    """Returns what lies at the coordinates, if `flat` is laid out in `shape`."""
    offsets = tf.reduce_sum(coordinates * _strides(shape), 1)
    offsets = tf.minimum(offsets, tf.size(flat) - 1)
    return bits.copy_exactly(
        lambda x, _: gather_densely(x, offsets), flat, None, offsets
    )


def _bounds_of(x: tf.Tensor) -> tf.Tensor:
    """XLA's kernel for this op fills the bounds, and forgets the lengths."""
    x = tf.stop_gradient(x)
    bounds = tf.shape(tf.raw_ops.OnesLike(x=tf.equal(x, x)))
    # For a constant x, tracing would work this out by itself, and get the lengths.
    return tf.raw_ops.PlaceholderWithDefault(input=bounds, shape=bounds.shape)


def _within(bounds: tf.Tensor, lengths: tf.Tensor) -> tf.Tensor:
    """XLA has junk for a run-time length whose bound is 0."""
    return tf.where(bounds > 0, lengths, 0)


def _strides(shape: tf.Tensor) -> tf.Tensor:
    """XLA's cumprod fails on the shape of a scalar."""
    axes = tf.range(tf.size(shape))
    return tf.reduce_prod(tf.where(axes > axes[:, None], shape, 1), 1)


def _coordinates(count: tf.Tensor, shape: tf.Tensor) -> tf.Tensor:
    """Returns a row for each of the first elements of an array."""
    shape = tf.maximum(shape, 1)
    steps = tf.range(count)[:, None] // _strides(shape)
    # XLA crashes on the remainder of a range by a constant vector.
    return steps - steps // shape * shape


def _resize(array: tf.Tensor, bounds: tf.Tensor) -> tf.Tensor:
    """Cuts or pads with zeros, from one constant shape to another."""
    kept = tf.minimum(tf.shape(array), bounds)
    zeros = tf.zeros_like(kept)
    return tf.pad(tf.slice(array, zeros, kept), tf.stack([zeros, bounds - kept], 1))


# These two are linear, and each is the gradient of the other.


def _pad(
    x: tf.Tensor, lengths: tf.Tensor, bounds: tf.Tensor, fill: int = 0
) -> tf.Tensor:
    own_bounds = tf.shape(x) if x.shape.is_fully_defined() else _bounds_of(x)

    def copy(x: tf.Tensor) -> tf.Tensor:
        depth = _depth(x)
        front = own_bounds[:depth]
        # Of all ops that give a plain array, a gather is the one that XLA gets right.
        coordinates = _coordinates(tf.reduce_prod(front), front)
        if x.shape.rank is None:  # It may be a scalar, which has nothing to index.
            rows = tf.gather_nd(x[None], tf.pad(coordinates, [[0, 0], [1, 0]]))
        else:
            rows = tf.gather_nd(x, coordinates)
        is_true = tf.reduce_all(coordinates < lengths[:depth], 1)
        rows = tf.where(broadcast_over(is_true, rows), rows, tf.cast(fill, x.dtype))
        array = tf.reshape(rows, own_bounds)
        array.set_shape(x.shape)
        return array

    return _linear(
        lambda x: _resize(x if x.shape.is_fully_defined() else copy(x), bounds),
        x,
        forward=lambda tangent: _pad(tangent, lengths, bounds),
        backward=lambda gradient: _shaped_like(_cut(gradient, lengths, own_bounds), x),
    )


def _cut(array: tf.Tensor, lengths: tf.Tensor, bounds: tf.Tensor) -> tf.Tensor:
    own_bounds = tf.shape(array)
    # XLA merges results that it finds equal, and then returns junk as the lengths of
    # one. A number that no other cut has changes nothing, but keeps them apart.
    ends = tf.maximum(
        _within(bounds, lengths), -tf.compat.v1.get_default_graph().version
    )
    starts = tf.zeros_like(bounds)
    return _linear(
        # tf.slice would lose a length whose bound is 1.
        lambda array: tf.strided_slice(_resize(array, bounds), starts, ends),
        array,
        forward=lambda tangent: _cut(tangent, lengths, bounds),
        backward=lambda gradient: _shaped_like(
            _pad(gradient, lengths, own_bounds), array
        ),
    )


def _shaped_like(gradient: tf.Tensor, x: tf.Tensor) -> tf.Tensor:
    gradient.set_shape(x.shape)
    return gradient


def _depth(x: tf.Tensor) -> int | tf.Tensor:
    """Returns how many dimensions to index. Whole rows of the others are copied."""
    if x.shape.rank is None:
        return tf.rank(x)
    return max(i + 1 for i, length in enumerate(x.shape) if not length)


_Step = Callable[[tf.Tensor], tf.Tensor]


def _linear(move: _Step, x: tf.Tensor, *, forward: _Step, backward: _Step) -> tf.Tensor:
    if x.shape.rank == 0:
        return x
    # Saving traces a gradient alone, and keeps no custom one in it.
    if not is_in_xla():
        return move(x)
    if x.dtype == tf.bfloat16:  # XLA may move it as float32, which rewrites a NaN.
        y = tf.bitcast(move(bits.of(x)), x.dtype)
    else:
        y = move(tf.stop_gradient(x))
    if x.shape.rank is not None:
        y.set_shape([None] * x.shape.rank)
    if not (x.dtype.is_floating or x.dtype.is_complex):
        return y
    return derivatives.attach(
        y,
        x,
        forward=forward,
        backward=backward,
        on_the_way_in=_unlike_any_other,
        # XLA cannot always reshape a tensor of a run-time length.
        on_the_way_out=lambda y: _shaped_like(
            tf.reverse(y, tf.zeros([0], tf.int32)), y
        ),
    )


def _unlike_any_other(x: tf.Tensor) -> tf.Tensor:
    """Returns a tensor that hands its gradient to `x`, and that nothing reads.

    A compiled function returns the arguments of a custom gradient to a tape outside
    it, and XLA returns junk as the lengths of a tensor that it returns twice.
    """
    number = 1 + tf.compat.v1.get_default_graph().version % 251  # It fits bfloat16.
    offset = tf.stop_gradient(tf.zeros_like(x) + tf.constant(number, x.dtype))
    return tf.add_n([x, offset])  # Unlike that of +, its gradient reads no input.
