"""Each value of `algorithm`."""

from __future__ import annotations

import functools

import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.versus import check
from harness.workloads import ID_KINDS, Case

import tf_unique


def run(setup: Setup) -> None:
    keys = setup.keys
    table = Table("Each `algorithm`", ["Case", "auto ms", "hash ms", "sort ms"])
    for case in (Case(kind, keys) for kind in ID_KINDS):
        x = tf.constant(case.make())
        calls = {
            name: functools.partial(tf_unique.unique, x, algorithm=name)
            for name in ("auto", "hash", "sort")
        }
        for call in calls.values():
            check(call(), tf.unique(x))
        table.add(case.label, *(1e3 * s for s in measure.race(**calls).values()))
