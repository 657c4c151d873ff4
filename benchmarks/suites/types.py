"""Floats and strings, against the built-in and the peers."""

from __future__ import annotations

from harness import versus
from harness.measure import Setup
from harness.workloads import Case

RUNS_ON_GPU = True


def run(setup: Setup) -> None:
    kinds = ["floats", "words", "urls"] if setup.device == "CPU" else ["floats"]
    cases = [Case(kind, setup.keys) for kind in kinds]
    versus.compare("Floats and strings", cases, setup.device)
