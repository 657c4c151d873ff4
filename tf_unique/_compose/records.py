"""Carries out a call on records, by calls on their columns.

Each column gets ids alone, and a record is then the few ids of its row:

    user  a b a  ->  0 1 0
    item  1 1 1  ->  0 0 0   ->   idx 0 1 0
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import tensorflow as tf

from tf_unique._calls.arguments import INEXACT_DTYPES
from tf_unique._calls.call import Call, Layout, Wants
from tf_unique._calls.results import Outputs
from tf_unique._calls.text import as_strings
from tf_unique._tensors import derivatives

if TYPE_CHECKING:
    from tf_unique._compose.backend import Backend


def run(backend: Backend, call: Call) -> Outputs:
    """Returns the outputs, with a dict as `y`."""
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
            return backend.number_sequences(column, own)
        return backend.run(Call(call.scope, Layout.SLICES, column, own, axis=0)).idx

    with tf.name_scope(call.name or "unique_records"):
        # NaNs tie in the order, so those that differ are told apart last.
        merges_nans = options.sorted or options.equal_nan
        ids = [ids_of(column, options.sorted, merges_nans) for column in columns]
        if merges_nans and not options.equal_nan:
            ids += [
                ids_of(c, False, False) for c in columns if c.dtype in INEXACT_DTYPES
            ]
        matrix = backend.stack(ids, "The columns of x must share their first dimension")
        has_padding = call.wants.y and options.size is not None
        wants = Wants(
            call.wants.idx,
            indices=call.wants.indices or call.wants.y,
            count=call.wants.count or has_padding,
        )
        found = backend.run(
            Call(call.scope, Layout.SLICES, matrix, options, wants, axis=1)
        )
        fills = call.options.fill_value or {}
        count = found.count if has_padding else None
        y = {
            name: backend.take(x, found.indices, count, fills.get(name))
            for name, x in given.items()
            if call.wants.y
        }
        return found._replace(y=y)
