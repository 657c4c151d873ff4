"""Recognizes the tables and columns of pandas, Polars and Arrow, and imports none."""

from __future__ import annotations

import collections
import functools
import importlib
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

_LIBRARIES = {"pandas", "polars", "pyarrow"}
GROUPING_ADVICE = (
    "duplicated, index_of and isin take such a table as it is. To group by it, group "
    "by index_of(keys, keys)."
)


class Table(dict[Any, Any]):
    """The columns of a table. Unlike those of a dict, they sort from left to right."""


def is_table(value: Any) -> bool:
    return _kind_of(type(value)) == "table"  # type: ignore[arg-type]


def is_column(value: Any) -> bool:
    return _kind_of(type(value)) == "column"  # type: ignore[arg-type]


def is_tabular(value: Any) -> bool:
    """Returns whether keys come from a table or a column, where NaN means missing."""
    if isinstance(value, tf.Tensor):
        return False
    if isinstance(value, Mapping):
        return any(map(is_column, value.values()))
    return is_table(value) or is_column(value)


@functools.lru_cache(maxsize=256)
def _kind_of(cls: type) -> str | None:
    libraries = {base.__module__.partition(".")[0] for base in cls.__mro__} & _LIBRARIES
    if hasattr(cls, "columns") or (libraries and hasattr(cls, "levels")):
        return "table"
    if libraries and hasattr(cls, "__array__"):
        return "column"
    return "table" if hasattr(cls, "__arrow_c_stream__") else None


def named_columns(value: Any) -> list[tuple[Any, Any]] | None:
    """Returns the columns of a dict or table, or else `None`. It consumes a stream."""
    cls = type(value)
    if isinstance(value, tf.Tensor) or not (
        isinstance(value, Mapping) or is_table(value)
    ):
        return None
    if hasattr(cls, "items"):  # A dict, or a pandas frame, whose names may repeat.
        return [*value.items()]
    if hasattr(cls, "levels"):  # A MultiIndex.
        return [
            (level if name is None else name, value.get_level_values(level))
            for level, name in enumerate(value.names)
        ]
    if hasattr(cls, "get_columns"):  # Polars, so that an error can name the column.
        return [(column.name, column) for column in value.get_columns()]
    if not hasattr(cls, "__arrow_c_stream__"):
        raise TypeError(
            f"Arrow cannot read a {cls.__name__}. If it is lazy, collect it first."
        )
    pa = importlib.import_module("pyarrow")
    table = value if isinstance(value, pa.Table) else pa.table(value)
    return [*zip(table.column_names, table.columns)]


def columns_of(value: Any) -> Mapping[Any, Any] | None:
    """As `named_columns`, but returns a dict."""
    if (pairs := named_columns(value)) is None:
        return None
    if isinstance(value, Mapping):
        return value
    for name, count in collections.Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(
                f"A table must name each column once, but has {count} named {name!r}. "
                f"Rename them. {GROUPING_ADVICE}"
            )
    return Table(pairs)


def with_distinct_names(pairs: list[tuple[Any, Any]]) -> dict[Any, Any]:
    """Marks the second column of a name with a "+", and so on."""
    columns: dict[Any, Any] = {}
    for name, column in pairs:
        while name in columns:
            name = f"{name}+"
        columns[name] = column
    return columns


def read(value: Any, name: str) -> Any:
    """Returns a column as an array, `Text` or a tensor. Anything else is unchanged."""
    return arrow("values").of(value, name) if is_column(value) else value


def arrow(module: str) -> Any:
    """Imports a module of `arrow/`, and with it pyarrow."""
    return importlib.import_module(f"tf_unique._calls.arrow.{module}")
