"""A vocabulary that is spread over many machines."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique._api.vocabulary import Vocabulary
from tf_unique._api.vocabulary_base import VocabularyBase
from tf_unique._backends.choice import require_kernels
from tf_unique._calls import options
from tf_unique._process.tracing import without_autograph
from tf_unique._streams.holding_layers import KerasSaveable
from tf_unique._streams.shards import Shards


class ShardedVocabulary(VocabularyBase, tf.Module, KerasSaveable):
    """A `Vocabulary` for more keys than one machine can hold.

    A hash of each key chooses one of `shards` vocabularies. Inside the scope of a
    `ParameterServerStrategy` those are placed on the servers in turn. An id is
    `shards * (the id in the shard) + shard`, so ids never change and are nearly dense.
    A call sends each distinct key once, to its shard alone.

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

    def _usable(self) -> Shards:
        require_kernels("a ShardedVocabulary")
        return Shards([shard._table for shard in self._shards])

    _readable = _usable

    def _stored_tables(self) -> list[Vocabulary]:
        return list(self._shards)

    def _obj_type(self) -> str:
        """With this, Keras saves the shards as it does those of a layer."""
        return "Layer"

    __reduce__ = object.__reduce__  # Keras's own would need a config.
