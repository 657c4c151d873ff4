"""`unique_all(sorted=True)`, against NumPy."""

from __future__ import annotations

import functools

import numpy as np
from harness import versus
from harness.measure import Setup
from harness.report import Table
from harness.versus import check
from harness.workloads import ID_KINDS, Case

import tf_unique


def run(setup: Setup) -> None:
    keys = setup.keys
    table = Table("`unique_all(sorted=True)` against `np.unique`", versus.PEER_COLUMNS)
    function = functools.partial(tf_unique.unique_all, sorted=True)
    for case in (Case(kind, keys) for kind in ID_KINDS):
        x = case.make()
        peer = functools.partial(np.unique, x, True, True, True)
        check(function(x), peer())
        versus.add_race(table, case.label, function, x, peer)
    table.summarize()
