"""Shows that no input is slow, and that time and memory grow with the keys."""

from __future__ import annotations

import functools
from typing import Any

import measure
import numpy as np
import tensorflow as tf
from report import Table
from scratch import scratch_bytes
from versus import ours
from workloads import Case

# Each awkward input, and the random distinct keys that it is held against.
_BASELINES = {
    "distinct": "distinct",
    "all NaN": "distinct floats",
    "padding": "distinct",
    "every 2^20th": "distinct",
    "sorted distinct": "distinct",
    "high bits only": "distinct",
    "colliding": "distinct",
    "colliding pairs": "distinct pairs",
    "shared prefixes": "distinct strings",
}


def awkward_inputs(most_keys: int) -> None:
    table = Table(
        "Awkward inputs: time against random distinct keys, and growth",
        [
            *("Case", "auto", "hash", "sort", "sorted=True"),
            *("Time for 10 times the keys", "Scratch for 10 times the keys"),
        ],
    )
    variants: list[dict[str, Any]] = [
        {},
        {"algorithm": "hash"},
        {"algorithm": "sort"},
        {"sorted": True},
    ]
    for name, baseline in _BASELINES.items():
        # Long strings take much memory.
        keys = most_keys // 10 if "strings" in baseline else most_keys
        case = Case(name, keys)
        arrays = [
            case.make(),
            Case(baseline, keys).make(),
            Case(name, keys * 10).make(),
        ]
        axis = case.axis_of(arrays[0])
        x, random, large = map(tf.constant, arrays)
        ratios = []
        for options in variants:
            _check_inverts(x, ours(x, axis, **options))
            seconds = measure.race(
                awkward=functools.partial(ours, x, axis, **options),
                random=functools.partial(ours, random, axis, **options),
            )
            ratios.append(seconds["awkward"] / seconds["random"])
        call = functools.partial(ours, axis=axis)
        seconds = measure.race(
            small=functools.partial(call, x), large=functools.partial(call, large)
        )
        scratch = [scratch_bytes(call, arrays[i], "CPU:0") for i in (0, 2)]
        growth = seconds["large"] / seconds["small"], scratch[1] / scratch[0]
        table.add(case.label, *ratios, *growth)


def _check_inverts(x: tf.Tensor, result: Any) -> None:
    """The built-in cannot be the oracle here, as it stalls on some of these."""
    np.testing.assert_array_equal(tf.gather(*result), x)
