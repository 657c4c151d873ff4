"""Finds this library's ops in a SavedModel, without loading it."""

from __future__ import annotations

import os

import tensorflow as tf
from google.protobuf.message import DecodeError
from tensorflow.core.protobuf import saved_model_pb2


def custom_ops_in(saved_model: str | os.PathLike[str]) -> list[str]:
    """Returns the names of this library's ops that a SavedModel uses.

    Args:
      saved_model: The folder that holds `saved_model.pb`.

    Returns:
      A sorted list. If it is empty, the model loads without this package.

    Raises:
      ValueError: If the folder holds no readable model.
    """
    path = os.path.join(saved_model, "saved_model.pb")
    message = "saved_model must be the folder of a SavedModel"
    try:
        with tf.io.gfile.GFile(path, "rb") as file:
            model = saved_model_pb2.SavedModel.FromString(file.read())
    except (tf.errors.OpError, DecodeError) as error:
        raise ValueError(f"{message}, but {path} cannot be read: {error}") from None
    if not model.meta_graphs:
        raise ValueError(f"{message}, but {path} holds no graph")
    used: set[str] = set()
    for meta_graph in model.meta_graphs:
        graph = meta_graph.graph_def
        used.update(node.op for node in graph.node)
        used.update(node.op for f in graph.library.function for node in f.node_def)
    return sorted(op for op in used if op.startswith("TfUnique>"))
