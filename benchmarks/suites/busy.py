"""Calls on a machine whose cores are in use."""

from __future__ import annotations

import statistics
import subprocess
import sys

import numpy as np
from harness import versus, workloads
from harness.measure import Setup
from harness.report import Table
from harness.workloads import Case


def run(setup: Setup) -> None:
    """Single calls while another process spins: the mean, which stalls would raise."""
    keys = setup.keys
    columns = ["Case", "Median ms", "99th percentile ms", "x built-in, in the mean"]
    table = Table("Beside a process that spins", columns)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as spinner:
        try:
            for case in workloads.batch_cases(keys)[-8:]:
                _add_busy_row(table, case)
        finally:
            spinner.kill()
    table.summarize()


def _add_busy_row(table: Table, case: Case) -> None:
    timers = versus.by_threads(case.make(), None)
    ours: list[float] = []
    builtin: list[float] = []
    for _ in range(10):
        ours += [timers["all"](1) for _ in range(50)]
        builtin += [timers["built-in"](1) for _ in range(10)]
    median, slow = 1e3 * np.percentile(ours, [50, 99])
    table.add(
        case.label, median, slow, statistics.mean(builtin) / statistics.mean(ours)
    )
