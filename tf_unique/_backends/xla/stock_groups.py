"""Finds the groups of padded keys with stock ops."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._backends.stock_ops import checks, codes, groups, numbering, values
from tf_unique._backends.xla import padding, proofs, row_ids
from tf_unique._calls.call import Call, Layout, Scope
from tf_unique._calls.results import Outputs
from tf_unique._tensors.axes import Slicing

# XLA's UniqueV2 sorts each column as an operand, and compiles slowly with many.
# On a CPU, that of TensorFlow 2.18 fails with more than a few.
_MAX_STOCK_COLUMNS = 16 if tf.__version__.startswith("2.18.") else 128


def run(call: Call) -> Outputs:
    given, lengths = call.x, padding.lengths_of(call.x)
    has_slices = call.layout is Layout.SLICES and given.shape.rank != 1
    pad = padding.flatten if call.layout is Layout.ELEMENTS else padding.pad
    call = call._replace(x=checks.checked_at_run_time(call._replace(x=pad(given))))
    slicing = Slicing(call.x, call.axis, tf.int32) if has_slices else None
    if slicing is None:
        lengths, axis = tf.reduce_prod(lengths)[None], 0
    else:
        axis = slicing.axis
    key_count = lengths[axis]

    # Zeros within a slice change neither its equality nor its order. Keys that are
    # only padding come last, so they change no id unless ids are sorted.
    encoded = codes.encode(values.as_keys(call.x, slicing), call.options.equal_nan)
    positions = tf.range(tf.shape(encoded)[0])
    is_key = positions < key_count
    if call.options.sorted and padding.may_have_padding(given):
        encoded = tf.gather(encoded, tf.where(is_key, positions, 0))
    idx = tf.where(is_key, _ids_of(call, encoded), -1)

    size = call.options.size
    first, out_idx, indices, count, _ = groups.describe(call, idx, trims=False)
    if size is None:  # Up to one key, the op promises a static length.
        size = tf.where(tf.size(idx) > 1, _hidden(groups.count_of(idx)), key_count)
        first = tf.minimum(first, tf.cast(tf.size(idx) - 1, first.dtype))
    y_lengths = tf.where(tf.equal(tf.range(tf.size(lengths)), axis), size, lengths)
    y = padding.cut(values.take(call, slicing, first), y_lengths)
    by_group = [
        None
        if each is None
        else proofs.same_length(padding.cut(each, tf.stack([size])), 0, y, axis)
        for each in (indices, count)
    ]
    if has_slices:
        out_idx = proofs.same_length(
            padding.cut(out_idx, key_count[None]), 0, given, axis
        )
    else:
        out_idx = padding.unflatten(out_idx, given)
    return Outputs(y, out_idx, *by_group)


def _ids_of(call: Call, encoded: tf.Tensor) -> tf.Tensor:
    """Rows are not hashed here, as XLA is much faster at its own UniqueV2."""
    if encoded.shape.rank == 1 or call.scope is not Scope.ALL:
        return groups.ids_of(call, encoded)
    if not call.options.sorted and 0 < (encoded.shape[1] or 0) <= _MAX_STOCK_COLUMNS:
        return numbering.of_true_keys(
            tf.raw_ops.UniqueV2(x=encoded, axis=[0]).idx, encoded
        )
    return row_ids.number_rows(encoded, call.options.sorted)


def _hidden(length: tf.Tensor) -> tf.Tensor:
    """To bound a length, XLA interprets all that it depends on, which can take minutes.

    It does not look into a loop.
    """
    return tf.while_loop(
        lambda is_first, _: is_first, lambda *_: (False, length), (True, 0)
    )[1]
