"""The two backends under XLA, which hide its run-time lengths from all other code."""

from __future__ import annotations

import abc
from collections.abc import Callable
from typing import Any

import tensorflow as tf

from tf_unique._backends.custom_ops.ops import CustomOps, has_index_of_op
from tf_unique._backends.portable import StockOps
from tf_unique._backends.stock_ops import members
from tf_unique._backends.xla import padding, proofs, stock_groups
from tf_unique._calls.arguments import INEXACT_DTYPES, Columns
from tf_unique._calls.call import Call
from tf_unique._calls.options import Options
from tf_unique._calls.results import Outputs, UniquePerRow
from tf_unique._compose import index_of, per_row
from tf_unique._compose.backend import Backend
from tf_unique._tensors import checks
from tf_unique._tensors.axes import merge_dimensions


def refusal(what: str) -> ValueError:
    return ValueError(
        f"XLA cannot compile {what}. Make this call outside the function with "
        "jit_compile=True, or set jit_compile=False."
    )


class _Padded(Backend):
    """Runs what `Backend` composes on plain arrays."""

    @abc.abstractmethod
    def same_lengths(self, a: tf.Tensor, b: tf.Tensor, axes: Any, message: str) -> Any:
        """Checks the leading dimensions that the bools `axes` mark, and returns 0.

        Give that to `checks.including`, or XLA drops the check.
        """

    def run_padded(self, call: Call) -> Outputs:
        return Outputs(*(None if x is None else padding.pad(x) for x in self.run(call)))

    def positions(self, idx: tf.Tensor, count: tf.Tensor) -> tf.RaggedTensor:
        raise refusal("unique_groups, whose result is ragged")

    def number_sequences(self, x: tf.RaggedTensor, options: Options) -> tf.Tensor:
        raise refusal("a call with ragged rows as its keys")

    def over_leading(
        self,
        function: Callable[[Columns], tf.Tensor],
        x: Columns,
        count: int | tf.Tensor,
    ) -> tf.Tensor:
        first, *others = x.values()
        if not any(map(padding.may_have_padding, x.values())):
            return super().over_leading(function, x, count)
        bounds = padding.bounds_of(first)[:count]

        def merged(column: tf.Tensor) -> tf.Tensor:
            all_bounds = tf.concat([bounds, padding.bounds_of(column)[count:]], 0)
            array = merge_dimensions(
                padding.pad(tf.stop_gradient(column), all_bounds), count
            )
            lengths = [tf.reduce_prod(bounds)[None], padding.lengths_of(column)[count:]]
            rows = padding.cut(array, tf.concat(lengths, 0))
            for axis in range(1, rows.shape.rank or 0):
                proofs.same_length(rows, axis, column, axis + count - 1)
            return rows

        found = padding.pad(function({at: merged(x[at]) for at in x}))
        for other in others:
            axes = tf.ones([count], tf.bool)
            zero = self.same_lengths(first, other, axes, index_of.LEADING_DIFFER)
            found = checks.including(zero, found)
        return padding.cut(tf.reshape(found, bounds), padding.lengths_of(first)[:count])

    def stack(self, vectors: list[tf.Tensor], message: str) -> tf.Tensor:
        first, *others = vectors
        if all(vector.shape.is_fully_defined() for vector in vectors):
            return super().stack(vectors, message)
        zero = sum(self.same_lengths(first, each, [True], message) for each in others)
        array = tf.stack([padding.pad_like(vector, first) for vector in vectors])
        lengths = tf.concat([[len(vectors)], padding.lengths_of(first)], 0)
        matrix = padding.cut(checks.including(zero, array), lengths)
        matrix.set_shape([len(vectors), first.shape[0]])
        return proofs.same_length(matrix, 1, first, 0)

    def take(
        self, x: tf.Tensor, indices: tf.Tensor, count: tf.Tensor | None, fill: Any
    ) -> tf.Tensor:
        array = super().take(padding.pad(x), padding.pad(indices), count, fill)
        lengths = [padding.lengths_of(indices), padding.lengths_of(x)[1:]]
        y = padding.cut(array, tf.concat(lengths, 0))
        y.set_shape(array.shape)
        return proofs.same_length(y, 0, indices, 0)

    def for_each_key(
        self, function: Callable[..., tf.Tensor], idx: tf.Tensor, *by_group: tf.Tensor
    ) -> tf.Tensor:
        flat = padding.flatten(idx)
        if padding.may_have_padding(idx):  # Padding is in no group.
            is_key = tf.range(tf.size(flat)) < tf.reduce_prod(padding.lengths_of(idx))
            flat = tf.where(is_key, flat, flat.dtype.max)
        return padding.unflatten(function(flat, *map(padding.pad, by_group)), idx)

    def index_of(
        self, x: tf.Tensor, keys: tf.Tensor, axis: Any, options: Options
    ) -> tf.Tensor:
        _refuse_strings(x, "x")
        x, keys = tf.stop_gradient(x), tf.stop_gradient(keys)
        along, zero = index_of.along_of(axis), 0
        if axis is None:
            arrays = padding.flatten(x), padding.flatten(keys)
            known = tf.reduce_prod(padding.lengths_of(keys))
        else:
            is_other = index_of.other_axes(x, along)
            zero = self.same_lengths(keys, x, is_other, index_of.SHAPES_DIFFER)
            arrays = padding.pad(x), _padded_beside(keys, x, along, is_other)
            known = padding.lengths_of(keys)[along]
        found = index_of.by_unique(self.run_padded, *arrays, axis, options)
        is_known = found < tf.cast(known, found.dtype)
        found = tf.where(is_known, found, tf.cast(-1, found.dtype))
        found = checks.including(zero, found)
        if axis is None:
            return padding.unflatten(found, x)
        found = padding.cut(found, padding.lengths_of(x)[along][None])
        found.set_shape(index_of.shape_of_result(x, along))
        return proofs.same_length(found, 0, x, along)


class XlaCustomOps(_Padded, CustomOps):
    """The ops handle run-time lengths by themselves."""

    def group(self, call: Call) -> Outputs:
        _refuse_strings(call.x, "x")
        outputs = super().group(call)
        if call.x.dtype not in INEXACT_DTYPES:
            return outputs
        return outputs._replace(indices=padding.copy(outputs.indices))

    def reduce(
        self, data: tf.Tensor, reduction: str, idx: tf.Tensor, count: tf.Tensor
    ) -> tf.Tensor:
        _refuse_strings(data, "data")
        copy = padding.copy if data.dtype in INEXACT_DTYPES else lambda x: x
        return copy(super().reduce(data, reduction, copy(idx), copy(count)))

    def index_of(
        self, x: tf.Tensor, keys: tf.Tensor, axis: Any, options: Options
    ) -> tf.Tensor:
        if not has_index_of_op(x, axis):
            return super().index_of(x, keys, axis, options)
        if keys.shape.rank != 1:
            count = tf.reduce_prod(padding.lengths_of(keys))
            keys = padding.cut(padding.flatten(keys), count[None])
        return CustomOps.index_of(self, x, keys, axis, options)

    def per_row(
        self, x: Any, axis: int | None, options: Options, name: str | None
    ) -> UniquePerRow:
        if isinstance(x, tf.RaggedTensor) or options.size is None:
            raise refusal("unique_per_row, but for a dense x with size")
        along = axis or 1
        if not padding.may_have_padding(x) or x.shape.rank is None:
            return per_row.of_any(self.run_padded, x, axis, options, name)
        lengths, array = padding.lengths_of(x), padding.pad(x)
        if x.shape.rank > along and x.shape[along] is None:
            is_known = padding.is_fixed(lengths[along], padding.bounds_of(x)[along])
            message = "x must have rows whose length is known when compiling"
            array = checks.after([checks.check(is_known, message)], array)
            array.set_shape(x.shape)
        rows = tf.concat([lengths[:along], [options.size]], 0)
        all_lengths = [
            tf.concat([rows, lengths[along + 1 :]], 0),
            lengths[: along + 1],
            rows,
        ]
        arrays = per_row.of_any(self.run_padded, array, axis, options, name)
        results = UniquePerRow(*map(padding.cut, arrays, all_lengths))
        for result, padded in zip(results, arrays):
            result.set_shape(padded.shape)
        return results

    def same_lengths(self, a: tf.Tensor, b: tf.Tensor, axes: Any, message: str) -> Any:
        if not any(map(padding.may_have_padding, (a, b))):
            return 0
        ours, theirs = (_marked(padding.lengths_of(x), axes) for x in (a, b))
        return self.check(tf.reduce_all(tf.equal(ours, theirs)), message)


class XlaStockOps(_Padded, StockOps):
    def lower(self, call: Call) -> Outputs:
        _refuse_strings(call.x, "x")
        if call.x.dtype.is_complex:
            raise refusal(
                f"the unique of x of dtype {call.x.dtype.name} with stock ops"
            )
        return stock_groups.run(call)

    def lower_reduce(
        self, data: tf.Tensor, reduction: str, idx: tf.Tensor, count: tf.Tensor
    ) -> tf.Tensor:
        _refuse_strings(data, "data")
        rank = tf.rank(idx) if idx.shape.rank is None else idx.shape.rank
        message = "data must have the leading dimensions of idx"
        zero = self.same_lengths(data, idx, tf.ones([rank], tf.bool), message)
        ids = padding.pad(idx, fill=tf.int32.max)  # Padding is in no group.
        ids = checks.including(zero, ids)
        ids.set_shape(idx.shape)
        rows = padding.pad_front_like(data, idx)
        reduced = members.reduce(rows, reduction, ids, padding.pad(count))
        lengths = [padding.lengths_of(count), padding.lengths_of(data)[rank:]]
        return proofs.same_length(
            padding.cut(reduced, tf.concat(lengths, 0)), 0, count, 0
        )

    def per_row(self, *_: Any, **__: Any) -> UniquePerRow:
        raise refusal("unique_per_row with stock ops")

    def same_lengths(self, a: tf.Tensor, b: tf.Tensor, axes: Any, message: str) -> Any:
        """Stock ops cannot fail at run time, so what is unproven must be fixed."""
        if not any(map(padding.may_have_padding, (a, b))):
            return 0
        if None not in (a.shape.rank, b.shape.rank):
            ranks = range(min(a.shape.rank, b.shape.rank))
            is_open = tf.constant(
                [not proofs.are_equal(a, b, i) for i in ranks], tf.bool
            )
            axes = tf.logical_and(axes, is_open[: tf.size(axes)])
        bounds = [_marked(padding.bounds_of(x), axes) for x in (a, b)]
        lengths = [_marked(padding.lengths_of(x), axes) for x in (a, b)]
        is_fixed = padding.is_fixed(tf.reduce_sum(lengths), tf.reduce_sum(bounds))
        advice = "so apply one mask to both in one function or leave portable"
        agree = is_fixed & tf.reduce_all(tf.equal(*bounds))
        return checks.check(agree, f"{message} {advice}")


def _padded_beside(
    keys: tf.Tensor, x: tf.Tensor, along: Any, is_other: tf.Tensor
) -> tf.Tensor:
    """Pads `keys` so that they can be joined with the padded `x`."""
    bounds = tf.where(is_other, padding.bounds_of(x), padding.bounds_of(keys))
    array = padding.pad(keys, bounds)
    if x.shape.rank is not None and isinstance(along, int):
        shape = x.shape.as_list()
        shape[along] = None
        array.set_shape(shape)
    return array


def _marked(shape: tf.Tensor, axes: Any) -> tf.Tensor:
    return tf.where(axes, shape[: tf.size(axes)], 0)


def _refuse_strings(x: tf.Tensor, name: str) -> None:
    if x.dtype == tf.string:
        raise refusal(f"a call with {name} of dtype string")
