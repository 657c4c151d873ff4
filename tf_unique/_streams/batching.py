"""Tells from the steps that made a dataset whether its elements are batches.

A shape cannot: a list of tokens looks just like a batch of numbers.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf

ANY_SIZE = 0  # Such batches only shrink.

# TensorFlow's classes are private, so these go by their names.
_SIZE_ATTRIBUTES = {
    **dict.fromkeys(["_BatchDataset", "_ParallelBatchDataset"], "_batch_size"),
    "_DenseToSparseBatchDataset": "_batch_size",
    "_MapAndBatchDataset": "_batch_size_t",
    "_RebatchDataset": "_batch_sizes",
}
_KEEP_ELEMENTS_WHOLE = {
    *("_MapDataset", "_ParallelMapDataset", "_ParseExampleDataset", "_FilterDataset"),
    *("CacheDataset", "_SnapshotDataset", "_PrefetchDataset", "_CopyToDeviceDataset"),
    *("_ShuffleDataset", "_GlobalShuffleDataset", "_ShuffleAndRepeatDataset"),
    *("_RepeatDataset", "_TakeDataset", "_TakeWhileDataset", "_SkipDataset"),
    *("_ShardDataset", "_IgnoreErrorsDataset", "_AssertCardinalityDataset"),
    *("_OptionsDataset", "_RestructuredDataset"),
    *("_ZipDataset", "_ConcatenateDataset", "DropDuplicates"),
}


def batch_size(dataset: tf.data.Dataset, batched: bool | None) -> int | None:
    """Checks `batched`. Returns the size of the batches, or `None` for records."""
    element_spec = dataset.element_spec
    parts = tf.nest.flatten(element_spec, expand_composites=True)
    has_scalar = any(part.shape.rank == 0 for part in parts)
    if batched and has_scalar:
        raise ValueError(
            "With batched=True, dataset must hold batches, but has a scalar in "
            f"{element_spec}. Call dataset.batch() first, or leave batched out."
        )
    if batched is False or has_scalar:
        return None
    size = _size_from_steps(dataset)
    if size is None and not batched:
        raise ValueError(
            f"An element of dataset, {element_spec}, could be one record or a batch, "
            "as no batching step of tf.data made it. Pass batched=False if it is one "
            "record, such as a list of tokens, or batched=True if its first dimension "
            "runs over records."
        )
    return size or ANY_SIZE


def _size_from_steps(dataset: Any) -> int | None:
    step = type(dataset).__name__
    if step in _SIZE_ATTRIBUTES:
        size = tf.get_static_value(getattr(dataset, _SIZE_ATTRIBUTES[step]))
        return ANY_SIZE if size is None else _one_of(np.ravel(size).tolist())
    if step == "_PaddedBatchDataset":
        return ANY_SIZE
    if step == "_GroupByWindowDataset":  # Of `bucket_by_sequence_length`.
        ops = {op.type for op in dataset._reduce_func.function.graph.get_operations()}
        return ANY_SIZE if ops & {"PaddedBatchDatasetV2", "BatchDatasetV2"} else None
    if step == "DatasetV1Adapter":
        inputs = [dataset._dataset]
    elif step == "_DirectedInterleaveDataset":  # Its other input chooses among these.
        inputs = dataset._data_inputs
    else:
        inputs = dataset._inputs() if step in _KEEP_ELEMENTS_WHOLE else []
    sizes = [*map(_size_from_steps, inputs)]
    return None if not sizes or None in sizes else _one_of(sizes)


def _one_of(sizes: list[Any]) -> int:
    return sizes[0] if len({*sizes}) == 1 else ANY_SIZE
