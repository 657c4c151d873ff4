"""int64 ids of four kinds and three sizes, against the built-in and the peers."""

from __future__ import annotations

from harness import versus, workloads
from harness.measure import Setup

RUNS_ON_GPU = True


def run(setup: Setup) -> None:
    cases = workloads.id_cases(setup.keys)
    versus.compare("Ids", cases, setup.device)
