"""`ShardedVocabulary` over two servers on this machine, and how evenly it fills."""

from __future__ import annotations

import contextlib
import json
import socket
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf
from harness import measure, workers
from harness.measure import Setup
from harness.report import Table
from harness.streams import Step, batches_of, cases, stock_way, traced, whole_stream
from harness.versus import check
from harness.workloads import Case

import tf_unique

_SERVER = """
import json, sys, tensorflow as tf, tf_unique
tf.distribute.Server({"ps": json.loads(sys.argv[1])}, "ps", int(sys.argv[2])).join()
"""


def _free_address() -> str:
    with socket.socket() as probe:
        probe.bind(("localhost", 0))
        return f"localhost:{probe.getsockname()[1]}"


def _ours(servers: list[str]) -> tuple[Step, Callable[[], None]]:
    sharded = tf_unique.ShardedVocabulary(tf.int64, len(servers))
    for shard, server in enumerate(servers):  # As a strategy would place them.
        with tf.device(server):
            sharded._shards[shard] = tf_unique.Vocabulary(tf.int64)

    def forget() -> None:
        for shard in sharded._shards:
            shard.clear()

    return lambda x: sharded.add(x).idx, forget


def _stock(servers: list[str]) -> tuple[Step, Callable[[], None]]:
    ways = []
    for server in servers:
        with tf.device(server):
            ways.append(stock_way(tf.int64, are_distinct=True))

    def step(x: tf.Tensor) -> tf.Tensor:
        y, idx = tf.unique(x)
        shards = tf.cast(tf.bitcast(tf.fingerprint(y), tf.int64) % len(ways), tf.int32)
        rows, ids = tf.dynamic_partition(tf.range(tf.size(y)), shards, len(ways)), []
        for shard, keys in enumerate(tf.dynamic_partition(y, shards, len(ways))):
            with tf.device(servers[shard]):
                own = ways[shard][0](keys)
            ids.append(own * len(ways) + shard)
        return tf.gather(tf.dynamic_stitch(rows, ids), idx)

    def forget() -> None:
        for _, forget_shard in ways:
            forget_shard()

    return step, forget


def _race(keys: int, addresses: list[str]) -> None:
    tf.config.experimental_connect_to_cluster(tf.train.ClusterSpec({"ps": addresses}))
    servers = [f"/job:ps/task:{task}/device:CPU:0" for task in range(len(addresses))]
    case, size = cases(keys)[0]
    batches = [*map(tf.constant, batches_of(case.make(), size))]

    def stream(way: Any) -> measure.Call:
        step, forget = way(servers)
        return whole_stream(lambda _: (traced(step, tf.int64), forget), batches)

    with tf.device("/job:localhost"):
        ours, stock = stream(_ours), stream(_stock)
        check(ours(), stock())
        own, other = measure.race(own=ours, other=stock).values()
    columns = ["Stream", "ms", "x sharded stock tables"]
    Table("`ShardedVocabulary.add`", columns).add(case.label, 1e3 * own, other / own)


def run(setup: Setup) -> None:
    table = Table("The fullest of 16 shards", ["Ids", "% over the mean"])
    for case in (Case(kind, setup.keys) for kind in ("strided", "sorted", "zipf")):
        ids = tf_unique.ShardedVocabulary(tf.int64, 16).add(case.make()).idx
        sizes = np.bincount(np.unique(ids) % 16)
        table.add(case.label, 100 * (sizes.max() / sizes.mean() - 1))

    addresses = json.dumps([_free_address() for _ in range(2)])
    with contextlib.ExitStack() as stack:
        for task in "01":
            server = [sys.executable, "-c", _SERVER, addresses, task]
            stack.callback(stack.enter_context(subprocess.Popen(server)).kill)
        # Joining a cluster changes a process for good.
        client = [sys.executable, "-m", __name__, str(setup.keys), addresses]
        subprocess.run(client, check=True, cwd=workers.FOLDER)


if __name__ == "__main__":
    _race(int(sys.argv[1]), json.loads(sys.argv[2]))
