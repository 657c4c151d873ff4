"""What one key of a vocabulary is, and the checks of a batch against that."""

from __future__ import annotations

import json
from collections.abc import Mapping
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.python.framework.ops import EagerTensor

from tf_unique._calls import arguments, constants, conversion, options, reductions
from tf_unique._tensors import checks, placement

_NO_SEQUENCES = (
    "A Vocabulary cannot hold ragged rows as keys, though drop_duplicates and "
    "unique_v2 take them."
)


class KeySpec(NamedTuple):
    """A plain key is one column with no name."""

    names: tuple[str, ...] | None  # Sorted.
    columns: tuple[tf.TensorSpec, ...]
    equal_nan: bool  # As given. A restore may change that of the table.
    shards: int = 0  # Of the ShardedVocabulary that the table is part of, if any.

    @classmethod
    def of(cls, key_spec: Any, equal_nan: Any) -> KeySpec:
        """Checks the arguments of `Vocabulary`."""
        names = None
        if isinstance(key_spec, Mapping):
            if not key_spec or not all(isinstance(name, str) for name in key_spec):
                raise ValueError(
                    "A dict as key_spec must have columns, with strings for names, but "
                    f"has {list(key_spec)}"
                )
            names = tuple(sorted(key_spec))
        given = [key_spec] if names is None else [key_spec[name] for name in names]
        columns = tuple(map(_column_spec, given))
        has_nans = any(c.dtype in arguments.INEXACT_DTYPES for c in columns)
        return cls(names, columns, options.flag("equal_nan", equal_nan) and has_nans)

    def to_json(self) -> str:
        """Checkpoints hold this text and compare it, so its form never changes."""
        columns = [[c.dtype.name, c.shape.as_list()] for c in self.columns]
        stored = {"names": self.names, "columns": columns, "equal_nan": self.equal_nan}
        return json.dumps({**stored, "shards": self.shards} if self.shards else stored)

    @classmethod
    def from_json(cls, text: str) -> KeySpec:
        stored = json.loads(text)
        columns = (tf.TensorSpec(shape, dtype) for dtype, shape in stored["columns"])
        names = stored["names"] and tuple(stored["names"])
        return cls(names, tuple(columns), stored["equal_nan"], stored.get("shards", 0))

    def pack(self, columns: Any) -> Any:
        """Returns the one column, or a dict of them all."""
        return columns[0] if self.names is None else dict(zip(self.names, columns))

    def is_eager_batch(self, x: Any) -> bool:
        """Returns whether `x` needs no conversion, and the op can check the rest."""
        return (
            type(x) is EagerTensor
            and self.names is None
            and x.dtype is self.columns[0].dtype
            and tf.executing_eagerly()
        )

    def unpack(self, x: Any) -> tuple[list[tf.Tensor], tf.RaggedTensor | None]:
        """Returns the dense columns of `x`, and if they were ragged, one original."""
        if self.names is None:
            given, labels = [x], ["x"]
        else:
            x = arguments.named_columns(x, self.names, "x")
            given = [x[name] for name in self.names]
            labels = [f"x[{name!r}]" for name in self.names]
        given = [*map(_from_column, given, self.columns, labels)]
        ragged = next((c for c in given if isinstance(c, tf.RaggedTensor)), None)
        if ragged is not None and not all(
            isinstance(c, tf.RaggedTensor) for c in given
        ):
            raise TypeError(f"{_NO_SEQUENCES} All columns must be ragged, or none.")
        columns = [_column(*each, ragged) for each in zip(given, self.columns, labels)]
        if not tf.executing_eagerly():
            self.leading_shape(columns)
        return columns, ragged

    def leading_shape(self, columns: list[tf.Tensor]) -> tf.TensorShape:
        """Returns what is known of the dimensions before those of a key."""
        shape = tf.TensorShape(None)
        for column, spec in zip(columns, self.columns):
            if column.shape.rank is None:
                continue
            leading = column.shape[: column.shape.rank - spec.shape.rank]
            if not shape.is_compatible_with(leading):
                raise arguments.shape_error(
                    "The columns of x must have the same leading dimensions, but have "
                    f"{shape} and {leading}"
                )
            shape = shape.merge_with(leading)
        return shape

    def as_rows(self, columns: list[tf.Tensor]) -> tuple[tf.Tensor, list[tf.Tensor]]:
        """Returns the leading dimensions, and the columns with those merged."""
        shapes = [placement.shape_of(column, tf.int64) for column in columns]
        leading = shapes[0][: tf.size(shapes[0]) - self.columns[0].shape.rank]
        rows = []
        for column, spec, shape in zip(columns, self.columns, shapes):
            key_shape = tf.constant(spec.shape.as_list(), tf.int64)
            message = "x must have its leading dimensions and then those of a key,"
            column = checks.checked_same(
                column, shape, tf.concat([leading, key_shape], 0), message
            )
            count = tf.reduce_prod(leading)[None]
            rows.append(placement.reshape(column, tf.concat([count, key_shape], 0)))
            rows[-1].set_shape([None, *spec.shape])
        return leading, rows


def _column_spec(spec: Any) -> tf.TensorSpec:
    message = (
        "key_spec must be a dtype, a TensorSpec of known shape, or a dict of those"
    )
    if isinstance(spec, tf.RaggedTensorSpec):
        raise TypeError(f"{message}. {_NO_SEQUENCES}")
    if not isinstance(spec, tf.TensorSpec):
        try:
            spec = tf.TensorSpec([], tf.as_dtype(spec))
        except (TypeError, ValueError):
            raise TypeError(f"{message}, but holds {spec!r}") from None
    if not spec.shape.is_fully_defined():
        raise ValueError(f"{message}, but holds the shape {spec.shape}")
    arguments.check_dtype(spec.dtype, "key_spec")
    return tf.TensorSpec(spec.shape, spec.dtype)


def _from_column(value: Any, spec: tf.TensorSpec, name: str) -> Any:
    """The innermost lists of a table's column are the dimensions of a key."""
    rows = conversion.from_column(value, name, -spec.shape.rank or None)
    if rows is not value and isinstance(rows, tf.Tensor) and rows.shape[0] == 0:
        return tf.zeros([0, *spec.shape], rows.dtype)  # No list shows their length.
    return rows


def _column(
    value: Any, spec: tf.TensorSpec, name: str, ragged: tf.RaggedTensor | None
) -> tf.Tensor:
    if constants.is_literal(value):
        value = constants.vocabulary_keys(value, spec.dtype, name, "key_spec")
    column = reductions.flat_like(value, ragged, name, are_keys=True)
    if column.dtype != spec.dtype:
        raise TypeError(
            f"{name} must have the dtype of key_spec, {spec.dtype.name}, but is "
            f"{column.dtype.name}"
        )
    key_rank, rank = spec.shape.rank, column.shape.rank
    if key_rank and rank is not None:
        spare_rank = rank - key_rank - (ragged is not None)
        if spare_rank < 0 or not spec.shape.is_compatible_with(
            column.shape[-key_rank:]
        ):
            raise arguments.shape_error(
                f"{name} must end in the dense dimensions of a key, {spec.shape}, but "
                f"has the shape {tuple((column if ragged is None else value).shape)}"
            )
    return column
