"""The sizes that an input pipeline has."""

from __future__ import annotations

from harness import versus, workloads
from harness.measure import Setup


def run(setup: Setup) -> None:
    cases = workloads.batch_cases(setup.keys)
    versus.compare("Batches", cases, setup.device)
