"""Puts constants into the forms that the config of a layer can hold."""

from __future__ import annotations

from typing import Any

import numpy as np
import tensorflow as tf


def plain(value: Any) -> Any:
    """Returns a constant, or a dict of them, as Python's own types."""
    if isinstance(value, dict):
        return {name: plain(entry) for name, entry in value.items()}
    value = value.numpy() if tf.is_tensor(value) else value
    return value.tolist() if isinstance(value, (np.ndarray, np.generic)) else value


def to_json(value: Any) -> Any:
    """JSON has neither complex numbers nor bytes."""
    if isinstance(value, dict):
        return {"columns": [[name, to_json(entry)] for name, entry in value.items()]}
    if isinstance(value, complex):
        return {"complex": [value.real, value.imag]}
    return {"bytes": list(value)} if isinstance(value, bytes) else value


def from_json(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    if "columns" in value:
        return {name: from_json(entry) for name, entry in value["columns"]}
    return bytes(value["bytes"]) if "bytes" in value else complex(*value["complex"])


def as_text(keys: list[Any]) -> list[Any]:
    """Decodes the bytes among `keys`, so that `str.encode` can undo it."""
    if bytes not in {*map(type, keys)}:
        return keys
    return [
        key.decode(errors="surrogateescape") if isinstance(key, bytes) else key
        for key in keys
    ]
