"""What `portable()` costs on ids."""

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
    table = Table(
        "Inside `portable()`: time against the built-in",
        ["Case", "`unique`", "`unique_all`", "`unique_all(sorted=True)`"],
    )
    spec = tf.TensorSpec([None], tf.int64)
    functions = {
        "stock": tf.unique,
        "unique": tf_unique.unique,
        "all": tf_unique.unique_all,
        "sorted": lambda x: tf_unique.unique_all(x, sorted=True),
    }
    with tf_unique.portable():
        traced = {
            n: tf.function(f).get_concrete_function(spec) for n, f in functions.items()
        }
    for case in (Case(kind, keys) for kind in ID_KINDS):
        x = tf.constant(case.make())
        for name, function in functions.items():
            check(traced[name](x), function(x))
        seconds = measure.race(
            **{n: functools.partial(f, x) for n, f in traced.items()}
        )
        stock = seconds.pop("stock")
        table.add(case.label, *(lowered / stock for lowered in seconds.values()))
