"""What a `Lookup` needs of its vocabulary, beyond the public methods."""

from __future__ import annotations

from typing import Any

import tensorflow as tf

from tf_unique._streams.stored_table import StoredTable


class Contents:
    """For a vocabulary of scalars. Each method runs at once, even inside a trace."""

    def __init__(self, vocabulary: StoredTable) -> None:
        self._table = vocabulary._table

    def size(self) -> int:
        with tf.init_scope():
            return int(self._table.size())

    def equal_nan(self) -> bool:
        with tf.init_scope():
            return bool(self._table.equal_nan())

    def read(self) -> tuple[tf.Tensor, tf.Tensor]:
        """Returns the keys and their counts."""
        with tf.init_scope():
            (keys,), counts = self._table.read()
            return keys, counts

    def replace(self, keys: tf.Tensor, counts: Any, description: Any = None) -> None:
        """A stored `description` brings its own `equal_nan`."""
        self._table.restore([keys], counts, description or self._table.description())
