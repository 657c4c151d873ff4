"""Swaps the rarest keys of a `Lookup` for more common ones, along with their weights.

held    a:5  b:0  c:2   and one free id, with each key's count in the data
new     x:9  y:2  z:2
after   a    y    c     x               z is no more common than c
"""

from __future__ import annotations

from typing import Any, NamedTuple

import keras
import tensorflow as tf

from tf_unique._api.index_of import isin
from tf_unique._api.vocabulary import Vocabulary
from tf_unique._embeddings.updates import read_without_copies
from tf_unique._streams.table import ascending
from tf_unique._tensors import placement
from tf_unique.layers._ids import IdLayout
from tf_unique.layers._keras_internals import KeysWeight
from tf_unique.layers._keys import Keys


class Change(NamedTuple):
    keys: tf.Tensor  # All keys after the change, without the mask.
    counts: tf.Tensor
    places: tf.Tensor  # The positions of the new keys in `keys`.


def checked_variables(weights: Any, keys: Keys) -> list[tf.Variable]:
    is_in_step = tf.distribute.has_strategy() and tf.distribute.get_replica_context()
    if not tf.executing_eagerly() or is_in_step:
        raise ValueError("refresh must run eagerly, between the steps of training")
    variables = []
    for weight in tf.nest.flatten(weights):
        if isinstance(weight, KeysWeight) or not isinstance(
            weight, (keras.Variable, tf.Variable)
        ):
            raise TypeError(
                "weights must be variables with a row for each id, such as "
                f"embedding.weights, but holds a {type(weight).__name__}"
            )
        variables.append(weight.value if isinstance(weight, keras.Variable) else weight)
    for variable in (keys.weight.value, *variables):
        strategy = getattr(variable, "distribute_strategy", None)
        if isinstance(strategy, tf.distribute.MultiWorkerMirroredStrategy):
            raise ValueError(
                "refresh cannot run under MultiWorkerMirroredStrategy, where each "
                "worker would choose other keys. Refresh a saved model in one process."
            )
    return variables


def plan(keys: Keys, counter: Vocabulary, min_count: int, may_grow: bool) -> Change:
    dtype = counter.key_spec.dtype
    held, held_counts = keys.read(dtype)
    room = keys.room if may_grow else len(held)
    # At most `room` can get in, counting the held ones. One more may be the mask.
    common, counts = counter.most_common(room and room + 1, min_count)
    is_known = isin(common, held, equal_nan=keys.equal_nan) | keys.is_mask(common)
    is_new = tf.where(~is_known)[:, 0]
    new, counts = placement.gather(common, is_new), tf.gather(counts, is_new)
    free = len(new) if room is None else min(room - len(held), len(new))

    ids = counter.index_of(held)
    in_data = tf.gather(tf.pad(counter.counts(), [[1, 0]]), ids + 1)
    rarest = ascending(in_data)[: len(new) - free]
    rivals = counts[free : free + len(rarest)]
    evicted = rarest[: int(tf.math.count_nonzero(tf.gather(in_data, rarest) < rivals))]

    end = tf.range(len(held), len(held) + free, dtype=tf.int64)
    places = tf.concat([end, evicted], 0)
    sources = tf.tensor_scatter_nd_update(
        tf.range(len(held) + free, dtype=tf.int64),
        places[:, None],
        len(held) + tf.range(len(places), dtype=tf.int64),
    )
    return Change(
        placement.gather(tf.concat([held, new], 0), sources),
        tf.gather(tf.concat([held_counts, counts], 0), sources),
        places,
    )


def apply(
    change: Change, keys: Keys, layout: IdLayout, variables: list[tf.Variable]
) -> tf.Tensor:
    """Returns the ids that got a new key. It checks everything before it writes."""
    ids, needed = change.places + layout.first_known, len(change.keys)
    needed += layout.first_known
    for variable in variables:
        if not variable.shape.rank or variable.shape[0] < needed:
            raise ValueError(
                f"Each of weights must have a row for each of the {needed} ids, but "
                f"{variable.name} has the shape {variable.shape}"
            )
    new = placement.gather(change.keys, change.places)
    rows = [_rows_while_unknown(variable, new, layout) for variable in variables]
    keys.replace(change.keys, change.counts)
    keys.note_given()
    keys.have_trained_weights = True
    for variable, values in zip(variables, rows):
        variable.scatter_update(tf.IndexedSlices(values, ids))
        for copy in tf.distribute.get_strategy().experimental_local_results(variable):
            read_without_copies(copy)
    return ids


def _rows_while_unknown(
    variable: tf.Variable, keys: tf.Tensor, layout: IdLayout
) -> tf.Tensor:
    if layout.num_oov_indices == 0:
        return tf.zeros([len(keys), *variable.shape[1:]], variable.dtype)
    return tf.gather(variable, tf.broadcast_to(layout.unknown_ids(keys), keys.shape))
