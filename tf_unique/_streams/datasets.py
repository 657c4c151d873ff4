"""Brings a dataset into the form that the DropDuplicatesDataset op takes.

    (record, keys) -> op -> record

The op drops rows of dense tensors. Ragged and sparse ones pass through it beside their
row numbers, and are gathered afterwards. Dense records that are their own keys need
neither step.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf
from tensorflow.python.data.util import structure

from tf_unique._backends.custom_ops.execution import Op
from tf_unique._calls import arguments
from tf_unique._process.tracing import without_autograph

_DROP_DUPLICATES = Op("DropDuplicatesDataset", "drop_duplicates_dataset")


class _DropDuplicates(tf.data.Dataset):
    def __init__(self, source: tf.data.Dataset, spec: Any, **attributes: Any) -> None:
        self._source, self._spec = source, spec
        super().__init__(
            _DROP_DUPLICATES(
                source._variant_tensor, **self._flat_structure, **attributes
            )
        )

    def _inputs(self) -> list[tf.data.Dataset]:
        return [self._source]

    @property
    def element_spec(self) -> Any:
        return self._spec


def is_batched(element_spec: Any, batched: bool | None) -> bool:
    """Checks the argument `batched`, or works it out."""
    specs = [s for s in tf.nest.flatten(element_spec) if s.value_type is not type(None)]
    shapes = [getattr(spec, "shape", tf.TensorShape([])) for spec in specs]
    has_scalar = any(shape.rank == 0 for shape in shapes)
    if batched and has_scalar:
        raise ValueError(
            "With batched=True, dataset must hold batches, but has a scalar in "
            f"{element_spec}. Call dataset.batch() first, or leave batched out."
        )
    if batched is not None or has_scalar:
        return bool(batched)
    if all(shape.rank and shape[0] is None for shape in shapes):
        return True
    raise ValueError(
        f"An element of dataset, {element_spec}, could be one record or a batch. Pass "
        "batched=True if its first dimension runs over records, or else batched=False."
    )


def without_repeats(
    dataset: tf.data.Dataset,
    key: Callable[..., Any] | None,
    batched: bool,
    equal_nan: bool,
) -> tf.data.Dataset:
    specs = tf.nest.flatten(dataset.element_spec)
    gathers = batched and any(map(_is_composite, specs))
    if key is None and all(_has_one_shape(spec, batched) for spec in specs):
        source, records, keys = dataset, dataset.element_spec, specs
        first_key = 0
    else:

        @without_autograph
        def with_keys(record: Any) -> Any:
            columns = tuple(_key_columns(record, key, batched))
            parts = filter(_is_composite, tf.nest.flatten(record))
            if gathers:
                return (record, tuple(map(_row_numbers, parts))), columns
            return record, columns

        source = tf.data.Dataset.zip((dataset,)).map(with_keys)
        records, keys = source.element_spec
        first_key = len(structure.get_flat_tensor_specs(records))

    key_values, key_splits = [], []
    for column in keys:
        has_splits = isinstance(column, tuple)
        arguments.check_dtype((column[0] if has_splits else column).dtype, "key")
        key_values.append(first_key)
        key_splits.append(first_key + 1 if has_splits else -1)
        first_key += 1 + has_splits
    firsts = _DropDuplicates(
        source,
        tf.nest.map_structure(_with_any_rows, records) if batched else records,
        key_values=key_values,
        key_splits=key_splits,
        batched=batched,
        equal_nan=equal_nan,
    )
    return firsts.map(_gather_composites) if gathers else firsts


def _is_composite(part: Any) -> bool:
    """Takes a tensor or its spec."""
    specs = (tf.RaggedTensorSpec, tf.SparseTensorSpec)
    return isinstance(part, (tf.RaggedTensor, tf.SparseTensor, *specs))


def _has_one_shape(part: Any, batched: bool) -> bool:
    is_dense = isinstance(part, (tf.Tensor, tf.TensorSpec))
    return is_dense and part.shape[int(batched) :].is_fully_defined()


def _with_any_rows(spec: Any) -> Any:
    if not isinstance(spec, tf.TensorSpec) or spec.shape.rank is None:
        return spec
    return tf.TensorSpec([None, *spec.shape[1:]], spec.dtype)


def _key_columns(
    record: Any, key: Callable[..., Any] | None, batched: bool
) -> Iterator[Any]:
    """Yields tensors of one shape for all records, and pairs of values and splits."""
    if key is not None:
        record = key(*record) if _accepts_unpacked(key, record) else key(record)
    columns = [column for column in tf.nest.flatten(record) if column is not None]
    if not columns:
        raise ValueError(f"key must give a key for each record, but gives {record!r}")
    for column in columns:
        if (
            not isinstance(column, (tf.Tensor, tf.RaggedTensor))
            or column.shape.rank is None
        ):
            raise ValueError(
                f"A key must be dense or ragged, and of known rank, but is {column}. "
                "Pass a key function that gives such tensors."
            )
        if batched and column.shape.rank == 0:
            raise ValueError("key must give a key for each record, but gives a scalar")
        if _has_one_shape(column, batched):
            yield column
        else:
            yield from _as_runs(column if batched else tf.expand_dims(column, 0))


@without_autograph
def _accepts_unpacked(key: Callable[..., Any], record: Any) -> bool:
    if type(record) is not tuple:
        return False
    try:
        inspect.signature(key).bind(*record)
    except TypeError:
        return False
    return True


def _as_runs(rows: Any) -> Iterator[tuple[tf.Tensor, tf.Tensor]]:
    """Yields the lengths on each inner level, and last the elements, split by row."""
    splits = None
    while rows.shape.rank > 1:
        if isinstance(rows, tf.Tensor):
            rows = tf.RaggedTensor.from_tensor(rows)
        own_splits = tf.cast(rows.row_splits, tf.int64)
        if splits is not None:
            yield rows.row_lengths(), splits
        splits = own_splits if splits is None else tf.gather(own_splits, splits)
        rows = rows.values
    yield rows, splits


def _row_numbers(part: tf.RaggedTensor | tf.SparseTensor) -> tf.Tensor:
    is_sparse = isinstance(part, tf.SparseTensor)
    return tf.range(part.dense_shape[0] if is_sparse else part.nrows(tf.int64))


@without_autograph
def _gather_composites(batch: Any, kept_rows: tuple[tf.Tensor, ...]) -> Any:
    def gather(part: Any) -> Any:
        if isinstance(part, tf.SparseTensor):
            return _gather_sparse(part, kept_rows[0])
        return tf.gather(part, kept_rows[0]) if _is_composite(part) else part

    return tf.nest.map_structure(gather, batch)


def _gather_sparse(part: tf.SparseTensor, kept: tf.Tensor) -> tf.SparseTensor:
    count = tf.shape(kept, tf.int64)
    places = tf.scatter_nd(kept[:, None], tf.range(count[0]) + 1, part.dense_shape[:1])
    new_rows = tf.gather(places, part.indices[:, :1]) - 1
    moved = tf.SparseTensor(
        tf.concat([new_rows, part.indices[:, 1:]], 1),
        part.values,
        tf.concat([count, part.dense_shape[1:]], 0),
    )
    return tf.sparse.retain(moved, new_rows[:, 0] >= 0)
