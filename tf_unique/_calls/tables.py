"""Knows the tables and columns of pandas, Polars and Arrow, and imports none."""

from __future__ import annotations

import collections
import functools
import importlib
from collections.abc import Mapping
from typing import Any

import tensorflow as tf

_LIBRARIES = {"pandas", "polars", "pyarrow"}


def named_columns(value: Any) -> list[tuple[Any, Any]] | None:
    """Returns those of a dict or a table, or `None` for anything else."""
    if isinstance(value, Mapping):
        return [*value.items()]
    if not hasattr(type(value), "columns"):
        return None
    if hasattr(type(value), "column_names"):  # Arrow's `columns` are the values.
        return [*zip(value.column_names, value.columns)]
    if hasattr(type(value), "items"):  # Names may repeat in pandas.
        return [*value.items()]
    return [(name, value[name]) for name in value.columns]


def columns_of(value: Any) -> Mapping[Any, Any] | None:
    """The same as a dict."""
    if isinstance(value, tf.Tensor):  # The quickest test, which settles most calls.
        return None
    if isinstance(value, Mapping):
        return value
    if (pairs := named_columns(value)) is None:
        return None
    for name, count in collections.Counter(name for name, _ in pairs).items():
        if count > 1:
            raise ValueError(
                f"A table must name each column once, but has {count} named {name!r}. "
                "Rename them. Only duplicated takes such a table."
            )
    return dict(pairs)


def is_column(value: Any) -> bool:
    return _is_column_type(type(value))  # type: ignore[arg-type]


@functools.lru_cache(maxsize=256)
def _is_column_type(kind: type) -> bool:
    libraries = {base.__module__.partition(".")[0] for base in kind.__mro__}
    is_vector = hasattr(kind, "__array__") and not hasattr(kind, "columns")
    return is_vector and bool(libraries & _LIBRARIES)


def read(value: Any, name: str) -> Any:
    """Returns a column as an array, a list, `Text` or a ragged tensor.

    Anything else stays as it is.
    """
    if not is_column(value):
        return value
    return importlib.import_module("tf_unique._calls.arrow.values").of(value, name)


def for_equality(value: Any, name: str) -> list[Any]:
    """Returns columns that are all equal just where this one is, whatever it holds."""
    if not is_column(value):
        return [value]
    return importlib.import_module("tf_unique._calls.arrow.equality").of(value, name)
