"""One checked call, for both backends."""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
import tensorflow as tf

from tf_unique._calls import arguments, conversion, tables
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs


class Scope(enum.IntEnum):
    """Which equal keys form a group."""

    ALL = enum.auto()
    NEIGHBOURS = enum.auto()
    ROWS = enum.auto()


class Layout(enum.IntEnum):
    """Where in `x` the keys are."""

    VECTOR = enum.auto()  # The elements of a vector.
    ELEMENTS = enum.auto()  # The elements of any tensor.
    SLICES = enum.auto()  # The slices along an axis, or those that fill the rows.
    RECORDS = enum.auto()  # The rows of a dict of columns.
    SEQUENCES = enum.auto()  # The rows of a ragged tensor.


class Wants(NamedTuple):
    """The outputs to compute."""

    idx: bool = True
    indices: bool = False
    count: bool = False  # type: ignore[assignment]
    y: bool = True  # Only records save work without it.


IDX = Wants()
COUNT = Wants(count=True)


class Call(NamedTuple):
    scope: Scope
    layout: Layout
    x: Any  # A tensor, or for Layout.RECORDS a dict of them.
    options: Options
    wants: Wants = IDX
    name: str | None = None
    axis: int | tf.Tensor | None = None  # For Layout.SLICES, but not Scope.ROWS.
    row_splits: tf.Tensor | None = None  # For Scope.ROWS, unless x is dense.
    ragged_x: tf.RaggedTensor | None = None  # The ragged tensor whose values x is.
    is_table: bool = False  # Then columns sort from left to right, and not by name.

    def as_records(self) -> Call:
        """Sequences are records of one column."""
        if self.layout is not Layout.SEQUENCES:
            return self
        return self._replace(layout=Layout.RECORDS, x={"x": self.x})

    def with_even_lists_dense(self) -> Call:
        """For a function that takes no ragged rows as keys."""
        if self.layout is Layout.RECORDS:
            x = {at: conversion.dense_if_even(self.x[at]) for at in self.x}
            return self._replace(x=x)
        x = conversion.dense_if_even(self.x)
        return self if x is self.x else self._replace(layout=Layout.SLICES, x=x, axis=0)

    def in_form_of_x(self, idx: tf.Tensor) -> tf.Tensor | tf.RaggedTensor:
        return idx if self.ragged_x is None else self.ragged_x.with_flat_values(idx)


Run = Callable[[Call], Outputs]


def on_vector(
    x: Any, _: None, options: Options, wants: Wants, name: str | None
) -> Call:
    """Checks a call on the elements of a vector, or on records."""
    if (columns := tables.columns_of(x)) is not None:
        return on_axis(columns, None, options, wants, name)
    x, is_tabular = arguments.tensor(x, "x"), tables.is_column(x)
    return Call(
        Scope.ALL, Layout.VECTOR, x, options.checked(x, is_tabular), wants, name
    )


def on_axis(
    x: Any,
    axis: Any,
    options: Options,
    wants: Wants,
    name: str | None = None,
    scope: Scope = Scope.ALL,
) -> Call:
    """Checks a call on the slices along `axis`, or with `None` on all elements."""
    is_tabular = tables.is_tabular(x)
    if (columns := tables.columns_of(x)) is not None:
        x, is_table = (
            arguments.columns(columns, axis),
            isinstance(columns, tables.Table),
        )
        options = options.checked(x, is_tabular)
        return Call(scope, Layout.RECORDS, x, options, wants, name, is_table=is_table)
    if not isinstance(x, tf.Tensor):
        x = arguments.column_on_axis(x, axis, "x")
        if arguments.are_sequences(x, axis):
            x = arguments.column(x, "x")
            options = options.checked(x, is_tabular)
            return Call(scope, Layout.SEQUENCES, x, options, wants, name)
    x, ragged_x = arguments.keys(x, axis)
    layout = Layout.ELEMENTS if axis is None else Layout.SLICES
    options, axis = options.checked(x, is_tabular), arguments.axis(axis)
    return Call(scope, layout, x, options, wants, name, axis, None, ragged_x)


def axis_of_rows(axis: Any, x: tf.Tensor | tf.RaggedTensor) -> int | None:
    """Checks the axis of `unique_per_row`, on which the form of the results depends."""
    if axis is None:
        return None
    value = arguments.axis(axis)
    value = value if isinstance(value, int) else tf.get_static_value(value)
    if value is None:
        raise TypeError(f"axis must be a constant for unique_per_row, but is {axis!r}")
    rank = x.shape.rank
    if np.size(value) == 1 and np.ndim(value) <= 1:
        known = int(np.sum(value))
        known += rank if known < 0 and rank is not None else 0
        if known >= 1 and (rank is None or known < rank):
            return known
    raise arguments.shape_error(
        f"axis must be one axis of x after the first, but is {value} for x of rank "
        f"{'unknown' if rank is None else rank}"
    )
