"""What a backend does. It brings three operations, and the rest is built from them."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_unique._calls.arguments import Columns
from tf_unique._calls.call import Call, Layout
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs, UniquePerRow
from tf_unique._compose import duplicated, index_of, per_row, records, sequences
from tf_unique._tensors import checks, placement, rows
from tf_unique._tensors.axes import merge_dimensions


class Backend(abc.ABC):
    def run(self, call: Call) -> Outputs:
        """Carries out `call`. `idx` is not yet ragged."""
        if call.layout is Layout.SEQUENCES:
            found = self.run(call.as_records())
            return found._replace(y=found.y.get("x"))
        if call.layout is Layout.RECORDS:
            return records.run(self, call)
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

    def duplicated(self, call: Call, keep: str) -> tf.Tensor:
        return duplicated.run(self, call, keep)

    def index_of(
        self, x: tf.Tensor, keys: tf.Tensor, axis: Any, options: Options
    ) -> tf.Tensor:
        return index_of.by_unique(self.run, x, keys, axis, options)

    def index_of_records(
        self, x: Columns, keys: Columns, options: Options
    ) -> tf.Tensor:
        return index_of.of_records(self, x, keys, options)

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
        y = rows.take_rows(x, places, fill)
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
