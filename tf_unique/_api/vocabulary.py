"""Unique with a memory."""

from __future__ import annotations

import contextlib
from typing import Any

import tensorflow as tf
from tensorflow.python.saved_model import registration

from tf_unique._api.vocabulary_base import VocabularyBase, in_rows_of
from tf_unique._backends import choice
from tf_unique._calls import options
from tf_unique._calls.arguments import TensorLike
from tf_unique._calls.results import Added
from tf_unique._process.tracing import portable_scopes, without_autograph
from tf_unique._replicas.merge import has_parameter_servers
from tf_unique._streams import replicas
from tf_unique._streams.key_spec import KeySpec
from tf_unique._streams.stored_table import StoredTable, is_portable_export
from tf_unique._streams.table import Table, add_eagerly


class Vocabulary(VocabularyBase, StoredTable):
    """Assigns ids to keys across batches and counts them, as one unique call would.

    Ids are dense, go by first occurrence, and never change. It works eagerly, in
    `tf.function` and in tf.data, from many threads, and on the CPU alone. It is
    created, placed, copied and saved as a variable is. A call that fails leaves it as
    it was.

    >>> vocabulary = tf_unique.Vocabulary(tf.int64)
    >>> vocabulary.add([7, 5, 7]).idx.numpy().tolist()
    [0, 1, 0]
    >>> [result.numpy().tolist() for result in vocabulary.add([9, 5])]
    [[2, 1], [True, False]]
    >>> vocabulary.keys().numpy().tolist(), vocabulary.counts().numpy().tolist()
    ([7, 5, 9], [2, 2, 1])

    Args:
      key_spec: One key: a dtype, a `tf.TensorSpec` of known shape, or a dict of those
        for records.
      equal_nan: Whether all NaNs are one key. If not, each one is a new key. Restored
        keys bring the rule that they were saved with.
      max_size: Once it holds so many keys, new ones get -1 and are not counted.
      name: A name for its ops.
    """

    @without_autograph
    def __init__(
        self,
        key_spec: Any,
        *,
        equal_nan: bool = True,
        max_size: int | None = None,
        name: str | None = None,
    ) -> None:
        spec = KeySpec.of(key_spec, equal_nan)
        max_size = options.optional_length("max_size", max_size)
        device = ""
        if tf.inside_function() or has_parameter_servers():
            # For a variable, tf.function refuses a second creation, and a strategy
            # chooses a server.
            self._anchor = tf.Variable(0.0, trainable=False, name="vocabulary")
            device = self._anchor.device if has_parameter_servers() else ""
        with tf.device(device), tf.name_scope(name or "vocabulary"):
            super().__init__(spec, max_size)

    @property
    def key_spec(self) -> Any:
        """The `tf.TensorSpec` of one key, or a dict of them."""
        return self._spec.pack(self._spec.columns)

    @without_autograph
    def add(self, x: TensorLike, counts: TensorLike | None = None) -> Added:
        if counts is None and self._spec.is_eager_batch(x) and not portable_scopes:
            return add_eagerly(self._resource_handle, x)
        return super().add(x, counts)

    @without_autograph
    def add_across_replicas(self, x: TensorLike) -> Added:
        """As `add`, inside `strategy.run`, with the keys of all replicas.

        Each worker adds them once, in replica order, so all workers hold the same ids.
        The results are for this replica's keys.
        """
        table = self._usable()
        columns, ragged = self._spec.unpack(x)
        return in_rows_of(ragged, replicas.add(table, columns))

    @without_autograph
    def keys(self) -> Any:
        """Returns a copy of the keys by id: a tensor, or for records a dict."""
        return self._spec.pack(self._usable().read()[0])

    @without_autograph
    def counts(self) -> tf.Tensor:
        """Returns a copy of the counts by id."""
        return self._usable().read(with_keys=False)[1]

    @without_autograph
    def clear(self) -> None:
        """Forgets everything, and returns its memory."""
        none = [tf.zeros([0, *spec.shape], spec.dtype) for spec in self._spec.columns]
        self._usable().replace(none, tf.zeros([0], tf.int64))

    def _usable(self) -> Table:
        choice.require_kernels("this method of a Vocabulary")
        return self._table

    def _readable(self) -> Any:
        choice.require_uncompiled("a Vocabulary")
        return self._frozen() if portable_scopes else self._table


# So that a SavedModel gives a Vocabulary back. An earlier import may have done this.
with contextlib.suppress(ValueError):
    registration.register_serializable(
        "tf_unique",
        predicate=lambda each: (
            isinstance(each, Vocabulary) and not is_portable_export()
        ),
    )(Vocabulary)
