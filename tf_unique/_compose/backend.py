"""The base of the backends. Each implements three operations, and inherits the rest."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

import numpy as np
import tensorflow as tf

from tf_unique._calls.arguments import INEXACT_DTYPES, Columns
from tf_unique._calls.call import Call, Layout, Wants
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs, UniquePerRow
from tf_unique._calls.text import as_strings
from tf_unique._compose import index_of, per_row, sequences
from tf_unique._tensors import checks, derivatives, placement
from tf_unique._tensors.axes import merge_dimensions
from tf_unique._tensors.gathers import take_rows

_LENGTHS_DIFFER = "The columns of {} must share their first dimension"


class Backend(abc.ABC):
    has_cpu_ops = False  # Whether `by_device` may choose them.

    def run(self, call: Call) -> Outputs:
        """Carries out `call`. `idx` is not yet ragged."""
        if call.layout is Layout.SEQUENCES:
            found = self.run(call.as_records())
            return found._replace(y=found.y.get("x"))
        if call.layout is Layout.RECORDS:
            return self._run_records(call)
        return self.group(call)

    @abc.abstractmethod
    def group(self, call: Call) -> Outputs:
        """Carries out a call on one tensor."""

    @abc.abstractmethod
    def reduce(
        self, data: tf.Tensor, reduction: str, idx: tf.Tensor, count: tf.Tensor
    ) -> tf.Tensor:
        """Reduces over the groups of a call. Keys whose group was cut are left out."""

    @abc.abstractmethod
    def positions(self, idx: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
        """Lists the members of the groups of a call."""

    def _run_records(self, call: Call) -> Outputs:
        """Numbers each column alone, and then the records of those ids.

        user  a b a  ->  0 1 0
        item  1 1 1  ->  0 0 0   ->   idx 0 1 0
        """
        options = call.options._replace(fill_value=None)
        names = [*call.x]
        if not call.is_table:
            names.sort(key=lambda name: (isinstance(name, str), name))
        given = {name: as_strings(column) for name, column in call.x.items()}
        columns = [derivatives.without(given[name]) for name in names]

        def ids_of(column: tf.Tensor, sorted: bool, equal_nan: bool) -> tf.Tensor:
            own = options._replace(
                out_idx=tf.int32, sorted=sorted, equal_nan=equal_nan, size=None
            )
            if isinstance(column, tf.RaggedTensor):
                return self.number_sequences(column, own)
            return self.run(Call(call.scope, Layout.SLICES, column, own, axis=0)).idx

        with tf.name_scope(call.name or "unique_records"):
            # NaNs tie in the order, so those that differ are told apart last.
            merges_nans = options.sorted or options.equal_nan
            ids = [ids_of(column, options.sorted, merges_nans) for column in columns]
            if merges_nans and not options.equal_nan:
                floats = [c for c in columns if c.dtype in INEXACT_DTYPES]
                ids += [ids_of(column, False, False) for column in floats]
            matrix = self.stack(ids, _LENGTHS_DIFFER.format("x"))
            has_padding = call.wants.y and options.size is not None
            wants = Wants(
                call.wants.idx,
                indices=call.wants.indices or call.wants.y,
                count=call.wants.count or has_padding,
            )
            of_ids = Call(call.scope, Layout.SLICES, matrix, options, wants, axis=1)
            found = self.run(of_ids)
            fills = call.options.fill_value or {}
            count = found.count if has_padding else None
            y = {
                name: self.take(x, found.indices, count, fills.get(name))
                for name, x in given.items()
                if call.wants.y
            }
            return found._replace(y=y)

    def duplicated(self, call: Call, keep: str) -> tf.Tensor:
        def mark(ids: tf.Tensor, by_group: tf.Tensor) -> tf.Tensor:
            if keep == "none":
                return tf.gather(placement.comparable(by_group), ids) > 1
            positions = tf.range(tf.size(placement.movable(ids), tf.int64))
            if keep == "last":
                by_group = self.reduce(positions, "last", ids, by_group)
            kept = tf.gather(placement.comparable(by_group), ids)
            return tf.not_equal(kept, positions)

        wants = Wants(indices=keep == "first", count=keep != "first", y=False)
        _, idx, indices, count, _ = self.run(call._replace(wants=wants))
        return self.for_each_key(mark, idx, indices if keep == "first" else count)

    def index_of(
        self, x: tf.Tensor, keys: tf.Tensor, axis: Any, options: Options
    ) -> tf.Tensor:
        return index_of.by_unique(self.run, x, keys, axis, options)

    def index_of_records(
        self, x: Columns, keys: Columns, options: Options
    ) -> tf.Tensor:
        """Looks up each column alone, and then the records of those positions."""
        wide = options._replace(out_idx=tf.int64)
        x, keys = ({at: as_strings(side[at]) for at in side} for side in (x, keys))
        for at in x:
            if isinstance(x[at], tf.RaggedTensor):
                both = derivatives.without(tf.concat([keys[at], x[at]], 0))
                ids, known = self.number_sequences(both, wide), keys[at].nrows()
                keys[at], x[at] = ids[:known], ids[known:]

        def places(columns: Columns, name: str) -> tf.Tensor:
            found = [find(columns[at], at, wide) for at in columns]
            return self.stack(found, _LENGTHS_DIFFER.format(name))

        def find(column: tf.Tensor, at: Any, options: Options) -> tf.Tensor:
            are_vectors = x[at].shape.rank == keys[at].shape.rank == 1
            return self.index_of(column, keys[at], None if are_vectors else 0, options)

        if len(x) == 1:
            ((at, column),) = x.items()
            return find(column, at, options)
        asked, known = places(x, "x"), places(keys, "keys")
        # A NaN in `keys` is at -1 too. Make it -2, so that no absent value matches it.
        return self.index_of(asked, known + tf.minimum(known, np.int64(0)), 1, options)

    def number_sequences(self, x: tf.RaggedTensor, options: Options) -> tf.Tensor:
        """Returns the `idx` of the rows."""
        return sequences.ids_by_strings(self.run, x, options)

    def over_leading(
        self,
        function: Callable[[Columns], tf.Tensor],
        x: Columns,
        count: int | tf.Tensor,
    ) -> tf.Tensor:
        """Calls a function of records on the first `count` dimensions of `x`."""
        first, *others = x.values()
        leading = placement.shape_of(first)[:count]
        rows = function({at: merge_dimensions(x[at], count) for at in x})
        for other in others:
            agree = tf.reduce_all(tf.equal(placement.shape_of(other)[:count], leading))
            rows = self.after(self.check(agree, index_of.LEADING_DIFFER), rows)
        return placement.reshape(rows, leading)

    def per_row(
        self, x: Any, axis: int | None, options: Options, name: str | None
    ) -> UniquePerRow:
        return per_row.of_any(self.run, x, axis, options, name)

    def by_device(
        self, on_cpu: Callable[..., Any], composed: Callable[..., Any], inputs: Columns
    ) -> Any:
        """Returns `composed(inputs)`, or the same from `on_cpu` where that can run."""
        return composed(inputs)

    def comparable_dtype(self) -> tf.DType:
        """For indices that will be compared. A GPU would compare int32 on the host."""
        return tf.int64

    def check(self, condition: tf.Tensor, *message: Any) -> tf.Tensor:
        return checks.check(condition, *message)

    def after(self, check: tf.Tensor, integers: tf.Tensor) -> tf.Tensor:
        return checks.after([check], integers)

    def stack(self, vectors: list[tf.Tensor], message: str) -> tf.Tensor:
        """Returns them as the rows of a matrix, or fails if their lengths differ."""
        if not all(vector.shape.is_fully_defined() for vector in vectors):
            lengths = tf.concat([*map(placement.shape_of, vectors)], 0)
            agree = tf.reduce_all(tf.equal(lengths, lengths[0]))
            check = self.check(agree, f"{message}, but have", lengths)
            vectors = [self.after(check, vector) for vector in vectors]
        return tf.concat([placement.movable(vector)[None] for vector in vectors], 0)

    def take(
        self, x: tf.Tensor, indices: tf.Tensor, count: tf.Tensor | None, fill: Any
    ) -> tf.Tensor:
        """Returns the rows of `x` at `indices`, or `fill` where `count` is 0."""
        places = placement.comparable(indices)
        if isinstance(x, tf.RaggedTensor):
            is_kept = None if count is None else placement.comparable(count) > 0
            return sequences.take(x, places, is_kept)
        if count is not None:
            spare = placement.shape_of(x, tf.int64)[0]
            places = tf.where(placement.comparable(count) > 0, places, spare)
            fill = tf.zeros([], x.dtype) if fill is None else fill
        y = take_rows(x, places, fill)
        y.set_shape(indices.shape + x.shape[1:])
        return y

    def for_each_key(
        self, function: Callable[..., tf.Tensor], idx: tf.Tensor, *by_group: tf.Tensor
    ) -> tf.Tensor:
        """Returns `function(the flat idx, *by_group)` in the shape of `idx`."""
        if idx.shape.rank == 1:
            result = function(idx, *by_group)
        else:
            flat = function(placement.reshape(idx, [-1]), *by_group)
            result = tf.reshape(flat, placement.shape_of(idx))
        result.set_shape(idx.shape)
        return result
