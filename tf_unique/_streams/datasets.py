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
_POLICY = tf.data.experimental.AutoShardPolicy
_SHARDING_ADVICE = (
    "drop_duplicates cannot be sharded automatically. Pass it shard=(workers, index). "
    "The policy DATA loses records, unless all workers read in one order."
)


class Settings(NamedTuple):
    """Checked arguments of `drop_duplicates`."""

    batch_size: int | None  # `None` for single records.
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
    batched = settings.batch_size is not None
    specs = tf.nest.flatten(dataset.element_spec)
    has_row_numbers = batched and any(map(_is_composite, specs))
    dense_keys: list[int] = []
    if key is None and all(_has_one_shape(spec, batched) for spec in specs):
        source, records, keys = dataset, dataset.element_spec, specs
        first_key = 0
    else:

        @without_autograph
        def with_keys(record: Any) -> Any:
            columns, are_padded = zip(*_key_columns(record, key, batched))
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
        _with_sharding_policy(source, has_shard=settings.shard is not None),
        tf.nest.map_structure(_with_any_rows, records) if batched else records,
        **_places_of_keys(keys, first_key),
        dense_keys=dense_keys,
        composites=_places_of_composites(records),
        batched=batched,
        batch_size=settings.batch_size or 0,
        equal_nan=settings.equal_nan,
        shard_count=shard_count,
        shard_index=shard_index,
        digest=settings.digest,
        advice=_SHARDING_ADVICE,
    )
    return firsts.map(_without_row_numbers) if has_row_numbers else firsts


def _with_sharding_policy(dataset: tf.data.Dataset, has_shard: bool) -> tf.data.Dataset:
    """Sharding by file cannot pass the op, so tf.data would fall back to elements."""
    chosen = dataset._options_attr.experimental_distribute.auto_shard_policy
    if chosen != _POLICY.AUTO and not has_shard:
        return dataset
    options = tf.data.Options()
    policy = _POLICY.OFF if has_shard else _POLICY.FILE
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


def _has_one_shape(part: Any, batched: bool) -> bool:
    is_dense = isinstance(part, (tf.Tensor, tf.TensorSpec))
    return is_dense and part.shape[int(batched) :].is_fully_defined()


def _with_any_rows(spec: Any) -> Any:
    if isinstance(spec, tf.experimental.ExtensionTypeSpec):
        return spec._unbatch()._batch(None)
    if not isinstance(spec, tf.TensorSpec) and not _is_composite(spec):
        return spec
    return spec._unbatch()._batch(None) if spec.shape[:1].is_fully_defined() else spec


def _key_columns(
    record: Any, key: Callable[..., Any] | None, batched: bool
) -> Iterator[tuple[Any, bool]]:
    """Yields tensors of one shape for all records, and pairs of values and splits.

    With each comes whether it is of a dense batch that may be padded.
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
        if batched and column.shape.rank == 0:
            raise ValueError("key must give a key for each record, but gives a scalar")
        if _has_one_shape(column, batched):
            yield column, False
            continue
        for values, splits in runs_of(column if batched else tf.expand_dims(column, 0)):
            runs = values, tf.cast(splits, tf.int64)
            yield runs, batched and isinstance(column, tf.Tensor)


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
