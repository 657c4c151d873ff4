"""The ops of a vocabulary, on checked and dense columns."""

from __future__ import annotations

from typing import Any, NamedTuple

import tensorflow as tf

from tf_unique._backends import choice
from tf_unique._backends.custom_ops.execution import Op
from tf_unique._calls.call import Wants, on_axis
from tf_unique._calls.options import Options
from tf_unique._calls.results import Added
from tf_unique._streams.key_spec import KeySpec
from tf_unique._tensors import placement

_CREATE = Op("Vocabulary", "vocabulary")
_ADD = Op("VocabularyAdd", "vocabulary_add")
_INDEX_OF = Op("VocabularyIndexOf", "vocabulary_index_of")
_KEYS_OF = Op("VocabularyKeysOf", "vocabulary_keys_of")
_COUNTS_OF = Op("VocabularyCountsOf", "vocabulary_counts_of")
_EQUAL_NAN = Op("VocabularyEqualNan", "vocabulary_equal_nan")
_SIZE = Op("VocabularySize", "vocabulary_size")
_EXPORT = Op("VocabularyExport", "vocabulary_export")
_IMPORT = Op("VocabularyImport", "vocabulary_import")
_RESTORE = Op("VocabularyRestore", "vocabulary_restore")
_RELEASE = Op("VocabularyRelease", "vocabulary_release")


def add_eagerly(handle: tf.Tensor, x: tf.Tensor) -> Added:
    """The most common call, without the Python overhead of the general one."""
    return Added(*_ADD.execute((handle, [x], []), (), None))


def ascending(counts: tf.Tensor) -> tf.Tensor:
    """As a stable `tf.argsort`, but many times as fast where most values repeat."""
    options = Options(tf.int64, sorted=True)
    by_count = choice.run(on_axis(counts, None, options, Wants(count=True)))
    return choice.backend().positions(by_count.idx, by_count.count).values


class Ranking(NamedTuple):
    columns: list[tf.Tensor]
    ids: tf.Tensor
    counts: tf.Tensor


class Table(NamedTuple):
    spec: KeySpec
    handle: tf.Tensor

    @classmethod
    def new(
        cls, spec: KeySpec, max_size: int | None = None, shared_name: str = ""
    ) -> Table:
        """With no `shared_name`, each run makes a table, freed with its handle."""
        with tf.device("CPU:0"):
            handle = _CREATE(
                key_dtypes=[column.dtype for column in spec.columns],
                key_shapes=[column.shape for column in spec.columns],
                equal_nan=spec.equal_nan,
                max_size=-1 if max_size is None else max_size,
                shared_name=shared_name,
            )
        return cls(spec, handle)

    def add(self, columns: list[tf.Tensor], counts: tf.Tensor | None = None) -> Added:
        weights = [] if counts is None else [counts]
        results = _ADD(self.handle, columns, weights)
        return Added(*self._shaped(results, columns))

    def index_of(self, columns: list[tf.Tensor]) -> tf.Tensor:
        idx = _INDEX_OF(self.handle, columns)
        return self._shaped([idx], columns)[0]

    def keys_of(self, ids: tf.Tensor) -> list[tf.Tensor]:
        specs = self.spec.columns
        columns: list[tf.Tensor] = _KEYS_OF(
            self.handle, ids, Tkeys=[spec.dtype for spec in specs]
        )
        if not tf.executing_eagerly():
            for column, spec in zip(columns, specs):
                column.set_shape(ids.shape + spec.shape)
        return columns

    def counts_of(self, ids: tf.Tensor) -> tf.Tensor:
        counts = _COUNTS_OF(self.handle, ids)
        counts.set_shape(ids.shape)
        return counts

    def most_common(self, k: tf.Tensor | None, min_count: tf.Tensor) -> Ranking:
        columns, counts = self.read()
        ids = ascending(-counts)[: tf.math.count_nonzero(counts >= min_count)][:k]
        keys = [placement.gather(column, ids) for column in columns]
        return Ranking(keys, ids, tf.gather(counts, ids))

    def equal_nan(self) -> tf.Tensor:
        return _EQUAL_NAN(self.handle)

    def size(self) -> tf.Tensor:
        return _SIZE(self.handle)

    def read(self, with_keys: bool = True) -> tuple[list[tf.Tensor], tf.Tensor]:
        """Returns the columns of the keys, and their counts, as of one moment."""
        specs = self.spec.columns if with_keys else ()
        columns, counts = _EXPORT(self.handle, Tkeys=[spec.dtype for spec in specs])
        counts.set_shape([None])
        for column, spec in zip(columns, specs):
            column.set_shape([None, *spec.shape])
        return columns, counts

    def replace(self, columns: list[tf.Tensor], counts: tf.Tensor) -> tf.Operation:
        return _IMPORT(self.handle, columns, counts)

    def description(self) -> tf.Tensor:
        """Returns the text that is stored with the keys."""
        return tf.where(self.equal_nan(), *self._descriptions())

    def check_description(self, stored: Any) -> tf.Operation:
        message = (
            f"The checkpoint must hold a Vocabulary of {self.spec.to_json()}, with any "
            "equal_nan, but holds one of"
        )
        fits = tf.reduce_any(tf.equal(stored, self._descriptions()))
        return tf.raw_ops.Assert(condition=fits, data=[message, stored])

    def restore(self, columns: Any, counts: Any, description: Any) -> tf.Operation:
        """As `replace`. The table takes on the `equal_nan` that its keys had."""
        equal_nan = tf.equal(description, self._descriptions()[0])
        return _RESTORE(self.handle, columns, counts, equal_nan)

    def release(self) -> tf.Operation:
        return _RELEASE(self.handle)

    def _descriptions(self) -> list[str]:
        return [self.spec._replace(equal_nan=flag).to_json() for flag in (True, False)]

    def _shaped(self, results: Any, columns: list[tf.Tensor]) -> Any:
        if not tf.executing_eagerly():
            for result in results:
                result.set_shape(self.spec.leading_shape(columns))
        return results
