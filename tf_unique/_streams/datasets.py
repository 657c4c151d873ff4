"""Brings a dataset into the form that the DropDuplicatesDataset op takes.

    (record, keys) -> op -> record

Dense records that are their own keys need neither step. A checkpoint names each step,
and holds the elements between them, so both stay as they are.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import tensorflow as tf
from tensorflow.python.data.util import structure

from tf_unique._backends.custom_ops.execution import Op
from tf_unique._calls import arguments
from tf_unique._process.tracing import without_autograph
from tf_unique._tensors.runs import runs_of

_DROP_DUPLICATES = Op("DropDuplicatesDataset", "drop_duplicates_dataset")


class Settings(NamedTuple):
    """Checked arguments of `drop_duplicates`."""

    batched: bool | None
    equal_nan: bool
    shard: tuple[int, int] | None
    digest: bool


class DropDuplicates(tf.data.Dataset):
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


def without_repeats(
    dataset: tf.data.Dataset, key: Callable[..., Any] | None, settings: Settings
) -> tf.data.Dataset:
    batched = bool(settings.batched)
    specs = tf.nest.flatten(dataset.element_spec)
    parts = tf.nest.flatten(specs, expand_composites=True)
    if batched and any(part.shape.rank == 0 for part in parts):
        raise ValueError(
            "With batched=True, dataset must hold batches, but has a scalar in "
            f"{dataset.element_spec}. Batch it first, or pass batched=False."
        )
    has_row_numbers = batched and any(map(_is_composite, specs))
    dense_keys: list[int] = []
    if key is None and all(_has_one_shape(spec, batched) for spec in specs):
        _require_batched(specs, settings.batched)
        source, records, keys = dataset, dataset.element_spec, specs
        first_key = 0
    else:

        @without_autograph
        def with_keys(record: Any) -> Any:
            columns, are_padded = zip(*_key_columns(record, key, settings.batched))
            dense_keys[:] = [at for at, is_padded in enumerate(are_padded) if is_padded]
            parts = filter(_is_composite, tf.nest.flatten(record))
            if has_row_numbers:  # The elements of stored iterators have them.
                return (record, tuple(map(_row_numbers, parts))), columns
            return record, columns

        source = tf.data.Dataset.zip((dataset,)).map(with_keys)
        records, keys = source.element_spec
        first_key = len(structure.get_flat_tensor_specs(records))

    shard_count, shard_index = settings.shard or (1, 0)
    firsts = DropDuplicates(
        source if settings.shard is None else _without_auto_sharding(source),
        tf.nest.map_structure(_with_any_rows, records) if batched else records,
        **_places_of_keys(keys, first_key),
        dense_keys=dense_keys,
        composites=_places_of_composites(records),
        batched=batched,
        equal_nan=settings.equal_nan,
        shard_count=shard_count,
        shard_index=shard_index,
        digest=settings.digest,
    )
    return firsts.map(_without_row_numbers) if has_row_numbers else firsts


def _require_batched(key_parts: list[Any], batched: bool | None) -> None:
    """A list of tokens looks just like a batch of numbers, so only the user knows."""
    if batched is None and any(part.shape.rank != 0 for part in key_parts):
        shapes = ", ".join(str(part.shape) for part in key_parts)
        raise ValueError(
            f"A key of shape {shapes} could be one record or a batch. Call "
            "drop_duplicates(dataset, batched=True) if its first dimension runs over "
            "records, or drop_duplicates(dataset, batched=False) if it is one record, "
            "such as a list of tokens."
        )


def _without_auto_sharding(dataset: tf.data.Dataset) -> tf.data.Dataset:
    options = tf.data.Options()
    policy = tf.data.experimental.AutoShardPolicy.OFF
    options.experimental_distribute.auto_shard_policy = policy
    return dataset.with_options(options)


def _places_of_keys(keys: Any, place: int) -> dict[str, list[int]]:
    values, splits = [], []
    for column in keys:
        has_splits = isinstance(column, tuple)
        arguments.check_dtype((column[0] if has_splits else column).dtype, "key")
        values.append(place)
        splits.append(place + 1 if has_splits else -1)
        place += 1 + has_splits
    return {"key_values": values, "key_splits": splits}


def _places_of_composites(spec: Any) -> list[int]:
    components = structure.get_flat_tensor_specs(spec)
    return [place for place, each in enumerate(components) if each.dtype == tf.variant]


def _is_composite(part: Any) -> bool:
    """Takes a tensor or its spec."""
    specs = (tf.RaggedTensorSpec, tf.SparseTensorSpec)
    return isinstance(part, (tf.RaggedTensor, tf.SparseTensor, *specs))


def _has_one_shape(part: Any, batched: bool | None) -> bool:
    is_dense = isinstance(part, (tf.Tensor, tf.TensorSpec))
    return is_dense and part.shape[1 if batched else 0 :].is_fully_defined()


def _with_any_rows(spec: Any) -> Any:
    if isinstance(spec, tf.experimental.ExtensionTypeSpec):
        return spec._unbatch()._batch(None)
    if not isinstance(spec, tf.TensorSpec) and not _is_composite(spec):
        return spec
    return spec._unbatch()._batch(None) if spec.shape[:1].is_fully_defined() else spec


def _key_columns(
    record: Any, key: Callable[..., Any] | None, batched: bool | None
) -> Iterator[tuple[Any, bool]]:
    """Yields tensors of one shape for all records, and pairs of values and splits.

    Each comes with a flag: whether it is a dense batch whose width may vary.
    """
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
    _require_batched(columns, batched)
    for column in columns:
        if batched and column.shape.rank == 0:
            raise ValueError("key must give a key for each record, but gives a scalar")
        if _has_one_shape(column, batched):
            yield column, False
            continue
        for runs in runs_of(column if batched else tf.expand_dims(column, 0)):
            yield runs, bool(batched) and isinstance(column, tf.Tensor)


@without_autograph
def _accepts_unpacked(key: Callable[..., Any], record: Any) -> bool:
    if type(record) is not tuple:
        return False
    try:
        inspect.signature(key).bind(*record)
    except TypeError:
        return False
    return True


def _row_numbers(part: tf.RaggedTensor | tf.SparseTensor) -> tf.Tensor:
    is_sparse = isinstance(part, tf.SparseTensor)
    return tf.range(part.dense_shape[0] if is_sparse else part.nrows(tf.int64))


@without_autograph
def _without_row_numbers(batch: Any, _: tuple[tf.Tensor, ...]) -> Any:
    return batch
