"""`unique_per_row`, against `tf.map_fn`."""

from __future__ import annotations

import functools
from typing import Any

import tensorflow as tf
from harness import versus
from harness.measure import Setup
from harness.report import Table
from harness.versus import check
from harness.workloads import Case

import tf_unique


@tf.function
def _map_over_rows(x: tf.Tensor) -> Any:
    ragged = tf.RaggedTensorSpec([None], x.dtype, ragged_rank=0)
    signature = (ragged, tf.TensorSpec([None], tf.int32))
    return tf.map_fn(
        lambda row: tuple(tf.unique(row)), x, fn_output_signature=signature
    )


def run(setup: Setup) -> None:
    keys = setup.keys
    table = Table(
        "`unique_per_row` against `tf.map_fn` over `tf.unique`", versus.PEER_COLUMNS
    )
    for length in (10, 100, keys // 4):
        x = Case("zipf", keys).make().reshape(-1, length)
        peer = functools.partial(_map_over_rows, tf.constant(x))
        (y, idx, _), (peer_y, peer_idx) = tf_unique.unique_per_row(x), peer()
        check(
            [y.values, y.row_splits, idx], [peer_y.values, peer_y.row_splits, peer_idx]
        )
        versus.add_race(table, f"{len(x)} rows of {length}", _flat_per_row, x, peer)


def _flat_per_row(x: tf.Tensor) -> tf.Tensor:
    return tf_unique.unique_per_row(x).idx
