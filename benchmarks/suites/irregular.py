"""Other dtypes, and inputs that are sorted, padded or mixed."""

from __future__ import annotations

from harness import versus, workloads
from harness.measure import Setup
from harness.workloads import Case

RUNS_ON_GPU = True


def run(setup: Setup) -> None:
    cases = [Case(kind, setup.keys) for kind in workloads.IRREGULAR_KINDS]
    versus.compare("Other dtypes and irregular inputs", cases, setup.device)
