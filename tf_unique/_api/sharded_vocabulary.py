"""A vocabulary that is spread over many machines."""

from __future__ import annotations

from typing import Any

import tensorflow as tf
from keras.src.saving.keras_saveable import KerasSaveable

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._backends.choice import require_kernels
from tf_unique._calls import options
from tf_unique._calls.arguments import TensorLike
from tf_unique._calls.results import Added, MostCommon
from tf_unique._process.tracing import without_autograph
from tf_unique._streams import methods
from tf_unique._streams.shards import Shards


class ShardedVocabulary(tf.Module, KerasSaveable):
    """A `Vocabulary` for more keys than one machine can hold.

    A hash of each key chooses one of `shards` vocabularies. Inside the scope of a
    `ParameterServerStrategy` those are placed on the servers in turn. An id is
    `shards * (the id in the shard) + shard`, so ids never change and are nearly dense.

    >>> vocabulary = tf_unique.ShardedVocabulary(tf.string, shards=4)
    >>> ids = vocabulary.add(["a", "b", "a"]).idx
    >>> vocabulary.keys_of(ids).numpy().tolist(), int(vocabulary.size())
    ([b'a', b'b', b'a'], 2)

    Args:
      shards: The number of shards. A checkpoint restores only into the same number,
        on any number of servers. The other arguments are as for `Vocabulary`.
    """

    @without_autograph
    def __init__(
        self,
        key_spec: Any,
        shards: int,
        *,
        equal_nan: bool = True,
        name: str | None = None,
    ) -> None:
        super().__init__(name)
        if not options.length("shards", shards):
            raise ValueError(f"shards must be at least 1, but is {shards}")
        self._shards = [
            Vocabulary(key_spec, equal_nan=equal_nan, name=name) for _ in range(shards)
        ]
        for shard in self._shards:  # So that it refuses keys that were split otherwise.
            shard._spec = shard._spec._replace(shards=int(shards))

    @without_autograph
    def add(self, x: TensorLike, counts: TensorLike | None = None) -> Added:
        """As `Vocabulary.add`. Each distinct key is sent once, to its shard alone."""
        return methods.add(self._tables(), x, counts)

    @without_autograph
    def index_of(self, x: TensorLike) -> tf.Tensor | tf.RaggedTensor:
        """Returns each key's id, or -1. It changes nothing."""
        return methods.index_of(self._tables(), x)

    @without_autograph
    def keys_of(self, ids: TensorLike) -> Any:
        """Returns the key of each id, in the form of `ids`."""
        return methods.keys_of(self._tables(), ids)

    @without_autograph
    def counts_of(self, ids: TensorLike) -> tf.Tensor | tf.RaggedTensor:
        """Returns the count of each id, in the form of `ids`."""
        return methods.counts_of(self._tables(), ids)

    @without_autograph
    def size(self) -> tf.Tensor:
        """Returns the number of keys in all shards, as an int64 scalar."""
        return self._tables().size()

    @without_autograph
    def most_common(
        self, k: int | tf.Tensor | None = None, min_count: int | tf.Tensor = 1
    ) -> MostCommon:
        """Returns up to `k` keys and their counts, by descending count and then id."""
        return methods.most_common(self._tables(), k, min_count)

    def _tables(self) -> Shards:
        require_kernels("a ShardedVocabulary")
        return Shards([shard._table for shard in self._shards])

    def _obj_type(self) -> str:
        """With this, Keras saves the shards as it does those of a layer."""
        return "Layer"

    __reduce__ = object.__reduce__  # Keras's own would need a config.
