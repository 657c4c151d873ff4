"""Rows and columns as keys, against the built-in and the peers."""

from __future__ import annotations

from harness import versus, workloads
from harness.measure import Setup

RUNS_ON_GPU = True


def run(setup: Setup) -> None:
    cases = workloads.slice_cases(setup.keys)
    versus.compare("Slices", cases, setup.device)
