"""Times calls side by side."""

from __future__ import annotations

import statistics
import time
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

Call = Callable[[], Any]
Timer = Callable[[int], float]  # The seconds that so many calls take.

_SAMPLE_SECONDS = 0.02
_SECONDS_EACH = 1.5
_FEWEST_ROUNDS, _MOST_ROUNDS = 3, 15
round_limit: int | None = None  # run.py's --rounds.


class Setup(NamedTuple):
    keys: int  # The middle size.
    device: str
    plot: str | None


def timer(call: Call, wait: Call = lambda: None) -> Timer:
    """`wait` returns when the device is idle."""

    def time_calls(count: int) -> float:
        start = time.perf_counter()
        for _ in range(count):
            call()
            wait()
        return time.perf_counter() - start

    return time_calls


def medians(
    timers: Mapping[str, Timer], rounds: int = _MOST_ROUNDS
) -> dict[str, float]:
    """Returns the seconds of each call, taking turns so that noise hits all."""
    for warm_up in timers.values():
        if warm_up(1) < _SAMPLE_SECONDS:
            warm_up(3)
    samples: dict[str, list[float]] = {name: [] for name in timers}
    for round in range(min(rounds, round_limit or rounds)):
        # The order changes, as each call leaves the caches to the next.
        for name, time_calls in list(timers.items())[:: -1 if round % 2 else 1]:
            taken = samples[name]
            if round >= _FEWEST_ROUNDS and sum(taken) > _SECONDS_EACH:
                continue
            count = max(1, int(_SAMPLE_SECONDS / taken[-1])) if taken else 1
            taken.append(time_calls(count) / count)
    return {name: statistics.median(taken) for name, taken in samples.items()}


def race(**calls: Call) -> dict[str, float]:
    """Returns `medians` of calls that run on the CPU."""
    return medians({name: timer(call) for name, call in calls.items()})
