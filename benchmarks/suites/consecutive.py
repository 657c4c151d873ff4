"""`unique_consecutive`, against PyTorch."""

from __future__ import annotations

import functools

import numpy as np
from harness import peers, versus
from harness.measure import Setup
from harness.report import Table
from harness.versus import check
from harness.workloads import scatter

import tf_unique


def run(setup: Setup) -> None:
    keys = setup.keys
    if not peers.is_installed("torch"):
        print("\nPyTorch is absent, so unique_consecutive has no peer.")
        return
    import torch

    table = Table(
        "`unique_consecutive` against `torch.unique_consecutive`", versus.PEER_COLUMNS
    )
    random = np.random.default_rng(0)
    for run in (1, 4, 1000):
        x = scatter(np.cumsum(random.random(keys) < 1 / run))
        peer = functools.partial(
            torch.unique_consecutive, torch.from_numpy(x), True, True
        )
        check(tf_unique.unique_consecutive(x), peer())
        versus.add_race(table, f"runs of {run}", tf_unique.unique_consecutive, x, peer)
