"""A vocabulary's keys at one moment, in a table that stock TensorFlow can serve."""

from __future__ import annotations

import tensorflow as tf

from tf_unique._streams.table import Table


class FrozenTable:
    """Has those methods of `Table` that `portable()` allows."""

    def __init__(self, table: Table) -> None:
        self.spec = table.spec
        spec, *others = table.spec.columns
        is_id = spec.dtype.is_integer or spec.dtype == tf.string
        if others or spec.shape.rank or not is_id:
            raise ValueError(
                "Inside portable(), a Vocabulary must have integers or strings as its "
                f"keys, but has {table.spec.pack(table.spec.columns)}"
            )
        with tf.init_scope():
            (self.keys,), _ = table.read()
            ids = tf.range(tf.size(self.keys, tf.int64))
            pairs = tf.lookup.KeyValueTensorInitializer(_widened(self.keys), ids)
            self.ids = tf.lookup.StaticHashTable(pairs, default_value=-1)

    def is_current(self, table: Table) -> bool:
        with tf.init_scope():
            (keys,), _ = table.read()
            return keys.shape == self.keys.shape and bool(
                tf.reduce_all(keys == self.keys)
            )

    def index_of(self, columns: list[tf.Tensor]) -> tf.Tensor:
        return self.ids.lookup(_widened(columns[0]))

    def keys_of(self, ids: tf.Tensor) -> list[tf.Tensor]:
        with tf.device("CPU:0"):  # A GPU would not refuse an unknown id.
            return [tf.gather(self.keys, ids)]

    def size(self) -> tf.Tensor:
        return tf.size(self.keys, tf.int64)


def _widened(keys: tf.Tensor) -> tf.Tensor:
    return keys if keys.dtype == tf.string else tf.cast(keys, tf.int64)
