"""Looks keys and ids up in a `Vocabulary`, and shows how it scales."""

from __future__ import annotations

import ctypes
import functools
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import tensorflow as tf
from harness import measure, workloads
from harness.measure import Setup
from harness.report import Table
from harness.streams import Step, batches_of, cases, our_way, whole_stream
from harness.versus import check
from harness.workloads import Array

import tf_unique


def _in_one_graph(step: Step, batches: list[tf.Tensor]) -> measure.Call:
    """As in a model, the cost of calling a `tf.function` is not the lookup's."""

    def each(batches: list[tf.Tensor]) -> list[tf.Tensor]:
        results: list[tf.Tensor] = []
        for batch in batches:
            with tf.control_dependencies(results[-1:]):
                results.append(step(batch))
        return results

    traced = tf.function(each, autograph=False).get_concrete_function(batches)
    return functools.partial(traced, batches)


def looking_up(keys: int) -> None:
    table = Table(
        "`Vocabulary.index_of`, against a `StaticHashTable` that is built already",
        ["Case", "ns a key", "x in a graph", "x eagerly"],
    )
    random = np.random.default_rng(0)
    ids = workloads.distinct(random, keys)
    words = workloads.strings(b"w%d", np.arange(keys // 10))
    for name, known in [("ids", ids), ("words", words)]:
        vocabulary = tf_unique.Vocabulary(tf.constant(known).dtype)
        initial = tf.lookup.KeyValueTensorInitializer(known, vocabulary.add(known).idx)
        steps = (vocabulary.index_of, tf.lookup.StaticHashTable(initial, -1).lookup)
        for size in (4096, 65536):
            x = workloads.drawn_from(random, known, max(keys // 2 // size, 1) * size)
            batches = list(map(tf.constant, batches_of(x, size)))
            graphs = [_in_one_graph(step, batches) for step in steps]
            np.testing.assert_array_equal(*(graph() for graph in graphs))
            eager = [lambda s=step, b=batches: [s(x) for x in b] for step in steps]
            own, stock = measure.race(own=graphs[0], stock=graphs[1]).values()
            own_eager, stock_eager = measure.race(own=eager[0], stock=eager[1]).values()
            label = f"{size:,} in {len(known):,} {name}"
            table.add(label, 1e9 * own / len(x), stock / own, stock_eager / own_eager)
    table.summarize()


def _heap_bytes() -> int:
    fields = [("counters", ctypes.c_uint * 10)]
    mallinfo = ctypes.CDLL(None).mallinfo
    mallinfo.restype = type("Info", (ctypes.Structure,), {"_fields_": fields})
    counters = mallinfo().counters
    return counters[4] + counters[7]  # Mapped blocks, and the others.


def _bytes_a_key(batches: list[Array]) -> float:
    """Returns the most that is held after a batch of the second half."""
    tensors = list(map(tf.constant, batches))
    vocabulary = tf_unique.Vocabulary(tensors[0].dtype)
    for batch in tensors:  # TensorFlow's pool takes what it needs for scratch.
        vocabulary.add(batch)
    vocabulary.clear()
    before, shares = _heap_bytes(), []
    for batch in tensors:
        vocabulary.add(batch)
        keys = vocabulary.keys()
        text = (
            int(tf.reduce_sum(tf.strings.length(keys)))
            if keys.dtype == tf.string
            else 0
        )
        size = len(keys)
        del keys
        shares.append((_heap_bytes() - before - text) / size)
    return max(shares[len(shares) // 2 :])


def scaling(keys: int) -> None:
    table = Table("How a `Vocabulary` scales", ["Measure", "Value"])
    random, size = np.random.default_rng(0), cases(keys)[0][1]
    ids = workloads.distinct(random, keys)
    words = workloads.strings(b"w%d", np.arange(keys))
    table.add("Bytes for each int64 key", _bytes_a_key(batches_of(ids, size)))
    table.add("Bytes beside a string's own", _bytes_a_key(batches_of(words, size)))

    inputs = {
        "random": ids,
        "ten times the keys": workloads.distinct(random, 10 * keys),
        "strided ids": random.permutation(keys) * 2**20,
        "sorted ids": np.arange(keys),
    }
    seconds = measure.race(
        **{
            name: whole_stream(our_way, list(map(tf.constant, batches_of(x, size))))
            for name, x in inputs.items()
        }
    )
    for name in list(inputs)[1:]:
        table.add(
            f"Time for {name}, over random ids'", seconds[name] / seconds["random"]
        )

    def holding_the_ids() -> tf_unique.Vocabulary:
        vocabulary = tf_unique.Vocabulary(tf.int64)
        vocabulary.add(ids)
        return vocabulary

    # Threads that wait for each other would leave cores idle. These fit the cache.
    ids = ids[: keys // 100]
    asked = tf.constant(workloads.drawn_from(random, ids, keys))
    with ThreadPoolExecutor(8) as pool:

        def on_threads(vocabularies: list[tf_unique.Vocabulary]) -> measure.Call:
            return lambda: list(pool.map(lambda v: v.index_of(asked), vocabularies))

        shared, apart = measure.race(
            shared=on_threads([holding_the_ids()] * 8),
            apart=on_threads([holding_the_ids() for _ in range(8)]),
        ).values()
    table.add("Time of 8 threads that look up in one, over one each", shared / apart)


def keys_of_ids(keys: int) -> None:
    table = Table(
        f"`keys_of` in {2 * keys:,} strings",
        ["Ids", "Microseconds", "Time over that of `index_of`"],
    )
    vocabulary = tf_unique.Vocabulary(tf.string)
    vocabulary.add(workloads.strings(b"w%d", np.arange(2 * keys)))
    for count in (10, 65536):
        ids = tf.constant(np.random.default_rng(0).integers(2 * keys, size=count))
        inverse = functools.partial(vocabulary.keys_of, ids)
        forward = functools.partial(vocabulary.index_of, inverse())
        check([forward()], [ids])
        own, other = measure.race(own=inverse, other=forward).values()
        table.add(f"{count:,}", 1e6 * own, own / other)


def run(setup: Setup) -> None:
    for part in (looking_up, keys_of_ids, scaling):
        part(setup.keys)
