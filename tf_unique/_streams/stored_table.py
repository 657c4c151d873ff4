"""Puts a vocabulary's table into checkpoints, SavedModels, Keras's files and pickles.

A checkpoint holds `keys_0` and so on, one for each column in the order of the sorted
names, `counts`, and `key_spec`, which describes them. The table is rebuilt from those.
"""

from __future__ import annotations

import json
import uuid
from typing import Any

import tensorflow as tf
from google.protobuf import wrappers_pb2
from tensorflow.python.saved_model import save_context

from tf_unique._process.tracing import portable_scopes
from tf_unique._replicas.merge import has_parameter_servers
from tf_unique._streams import arrays
from tf_unique._streams.frozen_table import FrozenTable
from tf_unique._streams.holding_layers import KerasSaveable, wrap_keras
from tf_unique._streams.key_spec import KeySpec
from tf_unique._streams.table import Table


def is_portable_export() -> bool:
    """A portable SavedModel holds the frozen table, and an empty stock one for ours."""
    return bool(portable_scopes) and save_context.in_save_context()


class StoredTable(tf.saved_model.experimental.TrackableResource, KerasSaveable):
    """TensorFlow, Keras and pickle call these methods."""

    def __init__(self, spec: KeySpec, max_size: int | None) -> None:
        super().__init__(device="CPU:0")
        self._spec, self._max_size = spec, max_size
        self._last_frozen: FrozenTable | None = None
        wrap_keras()
        with tf.init_scope():
            if tf.executing_eagerly():
                self._resource_handle = Table.new(spec, max_size).handle
            else:
                self._resource_handle = self._create_resource()

    @classmethod
    def _empty(cls, spec: KeySpec, max_size: int | None) -> StoredTable:
        table = cls.__new__(cls)
        StoredTable.__init__(table, spec, max_size)
        return table

    @classmethod
    def _placed(cls, spec: KeySpec, max_size: int | None) -> StoredTable:
        """Returns an empty one on the server that a new variable would go to."""
        server = tf.Variable(0.0, False).device if has_parameter_servers() else ""
        with tf.device(server):
            return cls._empty(spec, max_size)

    @property
    def _table(self) -> Table:
        return Table(self._spec, self._resource_handle)

    def _frozen(self) -> FrozenTable:
        if self._last_frozen is None or not self._last_frozen.is_current(self._table):
            self._last_frozen = FrozenTable(self._table)
            self._track_trackable(self._last_frozen.ids, "frozen", overwrite=True)
        if not tf.executing_eagerly():  # The trace keeps its table alive.
            graph = tf.compat.v1.get_default_graph()
            held = getattr(graph, "tf_unique_tables", [])
            graph.tf_unique_tables = [*held, self._last_frozen]
        return self._last_frozen

    # SavedModels.

    def _create_resource(self) -> tf.Tensor:
        """A session runs this op in every step, so it must find its table by name."""
        name = f"vocabulary_{uuid.uuid4()}"
        if is_portable_export():
            dtypes = {"key_dtype": tf.int64, "value_dtype": tf.int64}
            return tf.raw_ops.HashTableV2(shared_name=name, **dtypes)
        return Table.new(self._spec, self._max_size, name).handle

    def _destroy_resource(self) -> None:
        """Runs when a host without this package drops the model."""
        if not is_portable_export():
            self._table.release()

    def __del__(self) -> None:
        """The table is freed with its last handle, which a function may still hold."""

    def _export_to_saved_model_graph(
        self, object_map: dict[Any, Any], tensor_map: dict[Any, Any], **_: Any
    ) -> list[tf.Tensor]:
        object_map[self] = self._empty(self._spec, self._max_size)
        tensor_map[self.resource_handle] = object_map[self].resource_handle
        return [self.resource_handle]

    def _serialize_to_proto(self, **_: Any) -> wrappers_pb2.StringValue:
        stored = {"key_spec": self._spec.to_json(), "max_size": self._max_size}
        return wrappers_pb2.StringValue(value=json.dumps(stored))

    @classmethod
    def _deserialize_from_proto(cls, proto: Any, **_: Any) -> StoredTable:
        text = wrappers_pb2.StringValue()
        proto.Unpack(text)
        stored = json.loads(text.value)
        return cls._placed(KeySpec.from_json(stored["key_spec"]), stored["max_size"])

    def _add_trackable_child(self, name: str, value: Any) -> None:
        """A loaded table needs none of the functions that were saved with it."""
        if name == "frozen":
            self._track_trackable(value, name)

    # Checkpoints.

    def _serialize_to_tensors(self) -> dict[str, tf.Tensor]:
        if is_portable_export():
            return {}
        with tf.device("CPU:0"):
            columns, counts = self._table.read()
            keys = {f"keys_{i}": column for i, column in enumerate(columns)}
            return {**keys, "counts": counts, "key_spec": self._table.description()}

    def _restore_from_tensors(self, restored_tensors: dict[str, Any]) -> tf.Operation:
        if is_portable_export():
            return tf.no_op()
        stored, count = restored_tensors, len(self._spec.columns)
        with tf.device("CPU:0"):
            check = self._table.check_description(stored["key_spec"])
            columns = [stored[f"keys_{i}"] for i in range(count)]
            with tf.control_dependencies([check]):
                return self._table.restore(
                    columns, stored["counts"], stored["key_spec"]
                )

    def _copy_trackable_to_cpu(self, object_map: dict[Any, Any]) -> None:
        """An asynchronous checkpoint writes this copy."""
        if self not in object_map:
            object_map[self] = self._empty(self._spec, self._max_size)
        object_map[self]._restore_from_tensors(self._serialize_to_tensors())

    # Keras's files.

    def _stored_tables(self) -> list[StoredTable]:
        return [self]

    def _obj_type(self) -> str:
        return "Layer"

    def save_own_variables(self, store: Any) -> None:
        arrays.save(self._table, store)

    def load_own_variables(self, store: Any) -> None:
        if not list(store.keys()):
            raise ValueError(
                "The file has no keys for this Vocabulary. Was its attribute renamed? "
                "To load the other weights alone, pass skip_mismatch=True."
            )
        arrays.load(self._table, store)

    # Copies and pickles.

    def __reduce__(self) -> tuple[Any, ...]:
        state: dict[str, Any] = {}
        self.save_own_variables(state)
        return type(self)._placed, (self._spec, self._max_size), state

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.load_own_variables(state)
