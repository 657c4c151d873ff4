"""Sends vectors of any dtype and length between replicas.

Collectives take few dtypes and no empty tensors, so everything travels as bytes
in one padded int64 message.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import tensorflow as tf

_WORD_BYTES = 8
_PROTO_BYTES = 2**30  # A protocol buffer must stay under 2 GiB.


def all_gather(
    replicas: tf.distribute.ReplicaContext, vectors: Sequence[tf.Tensor]
) -> list[tf.Tensor]:
    """Returns each vector joined with its like from all replicas, in order."""
    pieces = [piece for vector in vectors for piece in _to_bytes(vector)]
    sizes = tf.stack([tf.size(piece, tf.int64) for piece in pieces])
    all_sizes = replicas.all_gather(sizes[None], axis=0)
    ends = tf.cumsum(all_sizes, axis=1)
    starts = ends - all_sizes

    words = tf.reduce_max(ends) // _WORD_BYTES + 1
    padding = tf.zeros([words * _WORD_BYTES - tf.reduce_sum(sizes)], tf.uint8)
    message = tf.reshape(tf.concat([*pieces, padding], 0), [1, -1, _WORD_BYTES])
    messages = replicas.all_gather(tf.bitcast(message, tf.int64), axis=0)
    senders = range(replicas.num_replicas_in_sync)
    received = tf.reshape(tf.bitcast(messages, tf.uint8), [len(senders), -1])

    joined = (
        tf.concat([received[r, starts[r, i] : ends[r, i]] for r in senders], 0)
        for i in range(len(pieces))
    )
    return [_from_bytes(joined, vector.dtype) for vector in vectors]


def _to_bytes(vector: tf.Tensor) -> list[tf.Tensor]:
    if vector.dtype == tf.string:
        text = tf.io.decode_raw(tf.strings.reduce_join(vector), tf.uint8)
        return [*_to_bytes(tf.strings.length(vector)), text]
    if vector.dtype == tf.bool:
        return [tf.cast(vector, tf.uint8)]
    return [tf.reshape(tf.bitcast(vector, tf.uint8), [-1])]


def _from_bytes(pieces: Iterator[tf.Tensor], dtype: tf.DType) -> tf.Tensor:
    """Takes as many pieces as `_to_bytes` made."""
    if dtype == tf.string:
        lengths = tf.cast(_from_bytes(pieces, tf.int32), tf.int64)
        starts = tf.cumsum(lengths, exclusive=True)
        return tf.strings.substr(_as_one_string(next(pieces)), starts, lengths)
    if dtype == tf.bool:
        return tf.cast(next(pieces), tf.bool)
    shape = [-1] if dtype.size == 1 else [-1, dtype.size]
    return tf.bitcast(tf.reshape(next(pieces), shape), dtype)


def _as_one_string(text: tf.Tensor) -> tf.Tensor:
    """No op undoes `decode_raw`, but a serialized tensor ends with its bytes."""

    def piece_at(start: tf.Tensor) -> tf.Tensor:
        piece = text[start : start + _PROTO_BYTES]
        return tf.strings.substr(
            tf.io.serialize_tensor(piece), -tf.size(piece), tf.size(piece)
        )

    starts = tf.range(0, tf.size(text, tf.int64), _PROTO_BYTES)
    return tf.strings.reduce_join(
        tf.map_fn(piece_at, starts, fn_output_signature=tf.string)
    )
