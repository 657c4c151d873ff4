"""Keeps Keras from losing the keys of a vocabulary that a user's layer holds.

Keras tracks only variables and layers, and has no hook for other state. So once there
is a vocabulary, the methods that would skip it get wrappers. Those leave every other
layer as it is. Nothing here imports Keras, which may not work.
"""

from __future__ import annotations

import functools
import sys
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tf_unique._streams import arrays


class _NoKeras:
    pass


# Keras 3 saves attributes of this class. `import tensorflow` loads it, if it can.
KerasSaveable: Any = getattr(
    sys.modules.get("keras.src.saving.keras_saveable"), "KerasSaveable", _NoKeras
)


def wrap_keras() -> None:
    for package, h5_module in [
        ("keras", "legacy.saving.legacy_h5_format"),
        ("tf_keras", "saving.legacy.hdf5_format"),
    ]:
        layer = getattr(
            getattr(sys.modules.get(package), "layers", None), "Layer", None
        )
        if layer is None or hasattr(layer, "_tf_unique_wraps"):
            continue
        layer._tf_unique_wraps = True
        _wrap(layer, "get_weights", _get_weights)
        _wrap(layer, "set_weights", _set_weights)
        _wrap(sys.modules.get(f"{package}.src.{h5_module}"), "_legacy_weights", _refuse)
        if not issubclass(layer, KerasSaveable):
            _wrap(layer, "save_own_variables", _refuse)


def _wrap(owner: Any, name: str, wrapper: Callable[..., Any]) -> None:
    """Calls `wrapper(original, layer, its vocabularies, ...)` if there are any."""
    if (original := getattr(owner, name, None)) is None:
        return

    @functools.wraps(original)
    def method(layer: Any, *arguments: Any, **keywords: Any) -> Any:
        if held := _held_by(layer):
            return wrapper(original, layer, held, *arguments, **keywords)
        return original(layer, *arguments, **keywords)

    setattr(owner, name, method)


def _held_by(outer: Any) -> list[Any]:
    """Returns the tables among the attributes of a layer, and of those inside it."""
    layers = [*outer._flatten_layers()] if hasattr(outer, "_flatten_layers") else []
    held = {
        id(table): table
        for layer in layers
        for name, value in sorted(vars(layer).items())
        if not name.startswith("_self_")  # Those are TensorFlow's own records.
        for table in _tables_in([value])
    }
    for layer in layers:  # Keras 3 knows of a Lookup, and legacy Keras does not.
        held.pop(id(layer), None)
    return [*held.values()]


def _tables_in(values: Any) -> Iterator[Any]:
    # Layers hold long lists of words too, so this goes by type.
    kinds = {
        kind
        for kind in {*map(type, values)}
        if hasattr(kind, "_stored_tables") or issubclass(kind, (list, tuple, dict))
    }
    for value in (value for value in values if type(value) in kinds) if kinds else ():
        if isinstance(value, (list, tuple, dict)):
            yield from _tables_in(value.values() if isinstance(value, dict) else value)
        else:
            yield from value._stored_tables()


def _get_weights(original: Any, layer: Any, held: list[Any]) -> list[Any]:
    """The vocabularies come last."""
    stores: list[dict[str, Any]] = [{} for _ in held]
    for table, store in zip(held, stores):
        table.save_own_variables(store)
    return [*original(layer), *map(arrays.to_weight, stores)]


def _set_weights(original: Any, layer: Any, held: list[Any], weights: Any) -> None:
    own = len(layer.weights)
    if len(weights) != own + len(held):
        raise ValueError(
            f"{layer.name} needs {own} weights and then {len(held)} for the keys of "
            f"its vocabularies, as get_weights() gives them, but got {len(weights)}"
        )
    stores = [arrays.from_weight(weight, "a Vocabulary") for weight in weights[own:]]
    original(layer, weights[:own])
    with tf.init_scope():
        for table, store in zip(held, stores):
            table.load_own_variables(store)


def _refuse(_: Any, layer: Any, *__: Any, **___: Any) -> None:
    raise ValueError(
        f"{layer.name} holds a Vocabulary, whose keys this kind of file would lose. "
        "Use a tf.train.Checkpoint, or with Keras 3 and no TF_USE_LEGACY_KERAS, a "
        ".keras or .weights.h5 file."
    )
