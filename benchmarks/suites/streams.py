"""Gives ids to a stream of batches, against stock TensorFlow and Arrow."""

from __future__ import annotations

import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.streams import (
    batches_of,
    cases,
    our_way,
    our_way_traced,
    stock_way,
    whole_stream,
)


def run(setup: Setup) -> None:
    keys = setup.keys
    import pyarrow as pa  # The other suites run without it.

    table = Table(
        "An eager `Vocabulary.add` for each batch",
        [
            *("Stream", "ms", "x stock TensorFlow", "x Arrow"),
            *("x stock, if each is a `tf.function` call", "x Arrow, if so"),
        ],
    )
    for case, size in cases(keys):
        arrays = batches_of(case.make(), size)
        tensors, chunks = list(map(tf.constant, arrays)), pa.chunked_array(arrays)
        ways = (our_way, our_way_traced, stock_way)
        ours, traced, stock = (whole_stream(way, tensors) for way in ways)
        np.testing.assert_array_equal(tf.concat(ours(), 0), tf.concat(stock(), 0))
        own, own_traced, *others = measure.race(
            own=ours, traced=traced, stock=stock, arrow=chunks.dictionary_encode
        ).values()
        ratios = [other / time for time in (own, own_traced) for other in others]
        table.add(case.label, 1e3 * own, *ratios)
    table.summarize()
