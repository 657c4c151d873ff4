"""Speed against the size of the input. With --plot, it is drawn too."""

from __future__ import annotations

from harness.measure import Setup
from harness.report import Table
from harness.versus import BUILTIN, OURS, time_all
from harness.workloads import Case

RUNS_ON_GPU = True


def run(setup: Setup) -> None:
    largest, device, file = 10 * setup.keys, setup.device, setup.plot
    table = Table("Input size", ["Case", "Microseconds", "x built-in"])
    sizes = [10**power for power in range(1, len(str(largest)))]
    results = {}
    for kind in ("zipf", "distinct"):
        for case in (Case(kind, keys) for keys in sizes):
            seconds = results[case] = time_all(case, case.make(), device)
            table.add(case.label, 1e6 * seconds[OURS], seconds[BUILTIN] / seconds[OURS])
    if file is not None:
        _draw(results, file)


def _draw(results: dict[Case, dict[str, float]], file: str) -> None:
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.6), layout="constrained")
    kinds = list(dict.fromkeys(case.name for case in results))
    for axes, kind in zip(figure.subplots(1, len(kinds), sharey=True), kinds):
        cases = [case for case in results if case.name == kind]
        for name in results[cases[0]]:
            speeds = [case.keys / results[case][name] / 1e6 for case in cases]
            width = 3 if name == OURS else 1.2
            axes.loglog([c.keys for c in cases], speeds, ".-", label=name, lw=width)
        axes.set(title=f"{kind} int64", xlabel="Keys")
        axes.grid(alpha=0.3)
    figure.axes[0].set_ylabel("Million keys a second")
    figure.axes[0].legend()
    figure.savefig(file, dpi=100)
