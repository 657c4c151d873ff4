"""One step of Adagrad or Adam on the rows of a gradient, whose indices are distinct."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import tensorflow as tf
from tensorflow.python.framework.ops import colocate_with
from tensorflow.python.ops import cond_v2

from tf_unique._backends import choice
from tf_unique._backends.custom_ops.execution import Op
from tf_unique._embeddings import location

_UPDATE_ROWS = Op("UpdateRows", "update_rows")


def apply(
    variables: list[tf.Variable], gradient: tf.IndexedSlices, settings: Any
) -> None:
    """Updates a table and its slots.

    Args:
      variables: The table, and then Adagrad's accumulator, or Adam's two moments and
        for AMSGrad the largest second moment.
      settings: A vector of the rate, epsilon, 1 - beta_1 and 1 - beta_2.
    """
    table = variables[0]
    rows, values = map(tf.convert_to_tensor, (gradient.indices, gradient.values))

    def fused() -> None:
        handles = [variable.handle for variable in variables]
        _UPDATE_ROWS(handles, rows, values, settings)

    def composed() -> None:
        _scatter(variables, rows, values, settings)

    if location.suits_cpu_ops(table) and choice.backend().has_cpu_ops:
        _run_by_device(table, ["CPU"], fused, composed)
    else:
        composed()
        read_without_copies(table)


def _scatter(
    variables: list[tf.Variable], rows: tf.Tensor, values: tf.Tensor, settings: Any
) -> None:
    """It adds to the slots, as overwriting them would undo a concurrent step."""

    def add(slot: tf.Variable, change: tf.Tensor) -> tf.Tensor:
        slot.scatter_add(tf.IndexedSlices(change, rows))
        return tf.gather(slot, rows)

    rate, epsilon, *decays = tf.unstack(settings)
    table, *slots = variables
    if len(slots) == 1:
        change = rate * values / tf.sqrt(add(slots[0], tf.square(values)) + epsilon)
    else:
        momentum, velocity = (
            add(slot, (target - tf.gather(slot, rows)) * decay)
            for slot, target, decay in zip(slots, (values, tf.square(values)), decays)
        )
        for largest in slots[2:]:
            velocity = tf.maximum(velocity, tf.gather(largest, rows))
            largest.scatter_update(tf.IndexedSlices(velocity, rows))
        change = momentum * rate / (tf.sqrt(velocity) + epsilon)
    table.scatter_sub(tf.IndexedSlices(change, rows))


def read_without_copies(table: tf.Variable) -> None:
    """After a scatter, TensorFlow would copy the whole table on each read.

    Keras's `Embedding` makes such a read in every step. XLA lacks the op that ends this
    and does not need it, so the graph chooses by device.
    """

    def disable() -> None:
        tf.raw_ops.DisableCopyOnRead(resource=table.handle)

    _run_by_device(table, ["CPU", "GPU"], disable, lambda: None)


def _run_by_device(
    table: tf.Variable,
    devices: list[str],
    on_these: Callable[[], None],
    elsewhere: Callable[[], None],
) -> None:
    """Runs one of two side effects. XLA counts as another device.

    `execute_fn_for_device` would lose it inside a loop or a condition: Grappler turns
    that op into a stateless call, and prunes it. It does not see through the cast here.
    """
    handle = tf.identity(table.handle)  # A loaded table may be on another device.
    with colocate_with(handle), tf.control_dependencies([handle]):
        found = tf.raw_ops.DeviceIndex(device_names=devices)
    is_elsewhere = tf.equal(found, len(devices))
    if tf.executing_eagerly():
        (elsewhere if is_elsewhere else on_these)()
    else:
        index, branches = tf.cast(is_elsewhere, tf.int32), [on_these, elsewhere]
        # If lowered, both branches would need kernels for the table's device.
        cond_v2.indexed_case(index, branches, lower_using_switch_merge=False)
