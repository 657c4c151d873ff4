"""Prints results as Markdown tables, a row at a time."""

from __future__ import annotations

import statistics
from collections.abc import Sequence


class Table:
    """Columns whose names start with "x " hold ratios, and get a summary."""

    def __init__(self, title: str, columns: Sequence[str]) -> None:
        self._columns = columns
        self._rows: list[Sequence[str | float]] = []
        print(f"\n### {title}\n")
        _print_row(columns)
        _print_row(["---"] * len(columns))

    def add(self, *cells: str | float) -> None:
        self._rows.append(cells)
        _print_row(cells)

    def summarize(self) -> None:
        for name, combine in [
            ("geometric mean", statistics.geometric_mean),
            ("worst", min),
        ]:
            cells: list[str | float] = [f"**{name}**"]
            for column, values in list(zip(self._columns, zip(*self._rows)))[1:]:
                cells.append(combine(values) if column.startswith("x ") else "")  # type: ignore[operator]
            _print_row(cells)


def _print_row(cells: Sequence[str | float]) -> None:
    texts = [cell if isinstance(cell, str) else _three_digits(cell) for cell in cells]
    print("| " + " | ".join(texts) + " |", flush=True)


def _three_digits(number: float) -> str:
    return f"{number:.0f}" if number >= 100 else f"{number:.3g}"
