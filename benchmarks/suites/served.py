"""What `portable()` costs on slices, as a served model has them."""

from __future__ import annotations

import functools

import numpy as np
import tensorflow as tf
from harness import measure
from harness.measure import Setup
from harness.report import Table
from harness.versus import check

import tf_unique


def run(setup: Setup) -> None:
    keys = setup.keys
    table = Table(
        "`unique_v2(x, 1)` inside `portable()`, traced as `[None, None]` int32",
        [
            "Parts",
            "Keys",
            "Distinct",
            "ms",
            "x stock `UniqueV2`",
            "Time with `sorted` over stock's",
        ],
    )
    spec = tf.TensorSpec([None, None], tf.int32)
    stock = tf.function(lambda x: tf.raw_ops.UniqueV2(x=x, axis=[1]))
    with tf_unique.portable():
        ours = tf.function(lambda x: tf_unique.unique_v2(x, 1))
        in_order = tf.function(lambda x: tf_unique.unique_v2(x, 1, sorted=True))
        traced = [each.get_concrete_function(spec) for each in (ours, in_order, stock)]
    random = np.random.default_rng(0)
    shapes = [(3, 20_000, 1500), (64, 2000, 2000), (256, 2000, 4), (20_000, 16, 4)]
    for parts, count, distinct in shapes:
        count = min(count, keys // 50)
        pool = random.integers(1000, size=(parts, distinct), dtype=np.int32)
        x = tf.constant(pool[:, random.permutation(count) % distinct])
        lowered, ordered, builtin = (
            functools.partial(function, x) for function in traced
        )
        check(lowered(), builtin())
        check(ordered(), tf_unique.unique_v2(x, 1, sorted=True))
        own, sorting, other = measure.race(a=lowered, b=ordered, c=builtin).values()
        table.add(
            *map(str, (parts, count, distinct)), 1e3 * own, other / own, sorting / other
        )
    table.summarize()
