"""Shows that no input is slow, and that time and memory grow with the keys."""

from __future__ import annotations

import functools
from typing import Any

import numpy as np
import tensorflow as tf
from harness import measure
from harness.awkward_inputs import FAMILIES, Maker
from harness.measure import Setup
from harness.report import Table
from harness.scratch import scratch_bytes
from harness.versus import ours
from harness.workloads import Array, Case

_VARIANTS: dict[str, dict[str, Any]] = {
    "auto": {},
    "hash": {"algorithm": "hash"},
    "sort": {"algorithm": "sort"},
    "sorted=True": {"sorted": True},
}


def run(setup: Setup) -> None:
    most_keys = setup.keys
    table = Table(
        "Awkward inputs: time against random distinct keys, and growth",
        [
            *("Case", *_VARIANTS),
            *("Time for 10 times the keys", "Scratch for 10 times the keys"),
        ],
    )
    for family, (baseline, awkward, axis, is_wide) in FAMILIES.items():
        keys = most_keys // 10 if is_wide else most_keys
        random = tf.constant(_make(baseline, keys))
        for name, maker in {"random": baseline, **awkward}.items():
            x = _make(maker, keys)
            table.add(
                f"{Case(family, keys).label}, {name}",
                *_against(random, tf.constant(x), axis),
                *_growth(x, _make(maker, 10 * keys), axis),
            )


def _make(maker: Maker, keys: int) -> Array:
    return maker(np.random.default_rng(0), keys)


def _against(random: tf.Tensor, x: tf.Tensor, axis: int | None) -> list[float]:
    ratios = []
    for options in _VARIANTS.values():
        # The built-in cannot be the oracle here, as it stalls on some of these.
        y, idx = ours(x, axis, **options)
        np.testing.assert_array_equal(tf.gather(y, idx, axis=axis), x)
        seconds = measure.race(
            awkward=functools.partial(ours, x, axis, **options),
            random=functools.partial(ours, random, axis, **options),
        )
        ratios.append(seconds["awkward"] / seconds["random"])
    return ratios


def _growth(small: Array, large: Array, axis: int | None) -> list[float]:
    call = functools.partial(ours, axis=axis)
    seconds = measure.race(
        small=functools.partial(call, tf.constant(small)),
        large=functools.partial(call, tf.constant(large)),
    )
    before, after = (scratch_bytes(call, "CPU:0", x) for x in (small, large))
    return [seconds["large"] / seconds["small"], after / before]
