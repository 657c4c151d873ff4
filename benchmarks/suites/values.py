"""`unique_values`, against the databases."""

from __future__ import annotations

import functools

import tensorflow as tf
from harness import measure, peers, workloads
from harness.measure import Setup
from harness.report import Table
from harness.versus import BUILTIN, OURS, check

import tf_unique


def run(setup: Setup) -> None:
    cases = workloads.id_cases(setup.keys)
    table = Table("Values alone", ["Case", "ms", "x fastest peer", "Fastest peer"])
    for case in cases:
        x = case.make()
        own = functools.partial(tf_unique.unique_values, tf.constant(x))
        stock = functools.partial(tf.unique, own.args[0])
        check([own()], stock())
        seconds = measure.race(**{OURS: own, BUILTIN: stock}, **peers.values_alone(x))
        our_seconds = seconds.pop(OURS)
        fastest = min(seconds, key=seconds.__getitem__)
        table.add(
            case.label, 1e3 * our_seconds, seconds[fastest] / our_seconds, fastest
        )
    table.summarize()
