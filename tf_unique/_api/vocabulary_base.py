"""The methods that `Vocabulary` and `ShardedVocabulary` share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_unique._calls import constants, reductions
from tf_unique._calls.arguments import TensorLike
from tf_unique._calls.results import Added, MostCommon
from tf_unique._process.tracing import without_autograph


class VocabularyBase:
    # Both return a `Table` or an equivalent. `_readable` also works in `portable()`.
    _usable: Callable[[], Any]
    _readable: Callable[[], Any]

    @without_autograph
    def add(self, x: TensorLike, counts: TensorLike | None = None) -> Added:
        """Adds the keys that are new, and counts them all.

        Args:
          x: Any leading dimensions, ragged ones too, and then those of a key. Python
            values take the key's dtype.
          counts: In the form of the leading dimensions, how often each key counts.
            So `a.add(b.keys(), b.counts())` merges two vocabularies.

        Returns:
          In that form, `idx`, each key's int64 id, and `is_first`, whether this
          occurrence added it.
        """
        table = self._usable()
        columns, ragged = table.spec.unpack(x)
        weights = None if counts is None else _integers(counts, ragged, "counts")
        return in_rows_of(ragged, table.add(columns, weights))

    @without_autograph
    def index_of(self, x: TensorLike) -> tf.Tensor | tf.RaggedTensor:
        """Returns each key's id, or -1. It changes nothing."""
        table = self._readable()
        columns, ragged = table.spec.unpack(x)
        return in_rows_of(ragged, table.index_of(columns))

    @without_autograph
    def keys_of(self, ids: TensorLike) -> Any:
        """Returns the key of each id, in the form of `ids`. All must be in use."""
        table = self._readable()
        return in_rows_of(ids, table.spec.pack(table.keys_of(_ids(ids))))

    @without_autograph
    def counts_of(self, ids: TensorLike) -> tf.Tensor | tf.RaggedTensor:
        """Returns the count of each id, in the form of `ids`."""
        return in_rows_of(ids, self._usable().counts_of(_ids(ids)))

    @without_autograph
    def size(self) -> tf.Tensor:
        """Returns the number of keys, as an int64 scalar."""
        return self._readable().size()

    @without_autograph
    def most_common(
        self, k: int | tf.Tensor | None = None, min_count: int | tf.Tensor = 1
    ) -> MostCommon:
        """Returns up to `k` keys and their counts, by descending count and then id."""
        table = self._usable()
        k = None if k is None else _count("k", k)
        best = table.most_common(k, _count("min_count", min_count))
        return MostCommon(table.spec.pack(best.columns), best.counts)


def in_rows_of(x: Any, results: Any) -> Any:
    if not isinstance(x, tf.RaggedTensor):
        return results
    return tf.nest.map_structure(x.with_flat_values, results)


def _ids(ids: Any) -> tf.Tensor:
    return _integers(ids, ids if isinstance(ids, tf.RaggedTensor) else None, "ids")


def _integers(value: Any, ragged: tf.RaggedTensor | None, name: str) -> tf.Tensor:
    if constants.is_literal(value):
        value = constants.literal(value, tf.int64, name, "ids and counts")
    value = reductions.flat_like(value, ragged, name)
    if not value.dtype.is_integer:
        raise TypeError(f"{name} must hold integers, but is {value.dtype.name}")
    return value if value.dtype == tf.int64 else tf.cast(value, tf.int64)


def _count(name: str, value: Any) -> tf.Tensor:
    message = f"{name} must be one integer that is not negative"
    number = tf.convert_to_tensor(value)
    if not number.dtype.is_integer or not number.shape.is_compatible_with([]):
        raise TypeError(f"{message}, but is {value!r}")
    number = tf.cast(number, tf.int64)
    if not tf.is_tensor(value) and value < 0:
        raise ValueError(f"{message}, but is {value}")
    with tf.control_dependencies([tf.debugging.assert_non_negative(number, message)]):
        return tf.identity(number)
