"""The gain from more threads, and the share of a call that they cannot speed up."""

from __future__ import annotations

import os

from harness import processes
from harness.measure import Setup
from harness.report import Table
from harness.workloads import Case


def run(setup: Setup) -> None:
    """Measures 1, 2, 4 and so on, up to the cores that this process may use."""
    keys = setup.keys
    cores = len(os.sched_getaffinity(0))
    counts = sorted({*(2**power for power in range(cores.bit_length())), cores})
    table = Table(
        "Threads against one",
        ["Case", "ms on one", *(f"x on {count}" for count in counts[1:]), "Serial %"],
    )
    kinds = ["zipf", "distinct", "half padding", "few", "dense"]
    for case in (Case(kind, n) for kind in kinds for n in (keys, 10 * keys)):
        sides = {str(count): ("ours", *case, count) for count in counts}
        one, *more = processes.race(sides).values()
        # By Amdahl's law, so waits for memory count as serial too.
        serial = (more[-1] / one * cores - 1) / (cores - 1) if more else 1
        table.add(case.label, 1e3 * one, *(one / each for each in more), 100 * serial)
    table.summarize()
