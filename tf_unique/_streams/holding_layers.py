"""Keeps Keras from losing the keys of a vocabulary that a user's layer holds.

Keras tracks only variables and layers, and has no hook for other state. So once there
is a vocabulary, the methods that would skip it get wrappers. Those leave every other
layer as it is. Nothing here imports Keras, which may not work.
"""

from __future__ import annotations

import collections
import dataclasses
import functools
import sys
import types
from collections.abc import Callable, Iterator
from typing import Any

import tensorflow as tf

from tf_unique._streams import arrays

_SCALARS = frozenset([str, bytes, int, float, bool, type(None)])
_WITH_ATTRIBUTES = (
    tf.__internal__.tracking.AutoTrackable,  # Layers and modules.
    *(types.SimpleNamespace, collections.UserDict, collections.UserList),
)
_NoKeras = type("_NoKeras", (), {})
# Keras 3 saves attributes of this class. `import tensorflow` loads it, if it can.
KerasSaveable: Any = getattr(
    sys.modules.get("keras.src.saving.keras_saveable"), "KerasSaveable", _NoKeras
)


def wrap_keras() -> None:
    for package, h5_module in [
        ("keras", "legacy.saving.legacy_h5_format"),
        ("tf_keras", "saving.legacy.hdf5_format"),
    ]:
        keras = sys.modules.get(package)
        layer = getattr(getattr(keras, "layers", None), "Layer", None)
        if layer is None or hasattr(layer, "_tf_unique_wraps"):
            continue
        layer._tf_unique_wraps = True
        _wrap(layer, "get_weights", _get_weights)
        _wrap(layer, "set_weights", _set_weights)
        _wrap(sys.modules.get(f"{package}.src.{h5_module}"), "_legacy_weights", _refuse)
        if issubclass(layer, KerasSaveable):
            _wrap(
                sys.modules.get("keras.src.saving.saving_lib"), "_walk_saveable", _walk
            )
            _wrap(layer, "_trackable_children", _children)
            for name in ("get_state_tree", "set_state_tree"):
                _wrap(getattr(keras, "Model", None), name, _refuse)
        else:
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
    """Returns the tables inside a layer, in any container, module or other layer."""
    layers = _layers_in(outer)
    visited = dict(layers)
    return [
        table
        for layer in layers.values()
        for table in _tables_in(_attributes(layer).values(), visited)
    ]


def _layers_in(outer: Any) -> dict[int, Any]:
    """Keras saves these itself. Keras 3 lists a Lookup, and legacy Keras does not."""
    layers = outer._flatten_layers() if hasattr(outer, "_flatten_layers") else []
    return {id(layer): layer for layer in layers}


def _tables_in(values: Any, visited: dict[int, Any]) -> Iterator[Any]:
    for value in [value for value in values if type(value) not in _SCALARS]:
        if id(value) in visited:
            continue
        visited[id(value)] = value
        if hasattr(type(value), "_stored_tables"):
            yield from value._stored_tables()
        elif isinstance(value, (dict, types.MappingProxyType)):
            yield from _tables_in(value.values(), visited)
        elif isinstance(value, (list, tuple, collections.deque)):
            yield from _tables_in(value, visited)
        elif isinstance(value, _WITH_ATTRIBUTES) or dataclasses.is_dataclass(value):
            yield from _tables_in(_attributes(value).values(), visited)
        elif isinstance(value, (set, frozenset)) and [*_tables_in(value, visited)]:
            raise ValueError(
                "A layer holds a Vocabulary in a set, which has no order to store it "
                "by. Use a list or a dict."
            )


def _attributes(owner: Any) -> dict[str, Any]:
    named = sorted(getattr(owner, "__dict__", {}).items())
    # TensorFlow keeps its own records of the attributes under this prefix.
    return {name: value for name, value in named if not name.startswith("_self_")}


def _walk(original: Any, layer: Any, held: list[Any]) -> Iterator[tuple[str, Any]]:
    """Keras saves each object once, so this entry gets only those that it missed."""
    yield from original(layer)
    yield "tf_unique_vocabularies", held


def _children(
    original: Any, layer: Any, _: Any, *arguments: Any, **options: Any
) -> Any:
    """A `tf.train.Checkpoint` does not look inside the lists and dicts of Keras 3."""
    children, visited = {**original(layer, *arguments, **options)}, _layers_in(layer)
    for name, value in _attributes(layer).items():
        if not hasattr(type(value), "_stored_tables"):
            for number, table in enumerate(_tables_in([value], {**visited})):
                children[f"{name}_vocabulary_{number}"] = table
    return children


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
        "So would a state tree. Use get_weights, a tf.train.Checkpoint, or with Keras "
        "3 a .keras or .weights.h5 file. To read the other weights from an .h5 file, "
        "load it before you give the layer its Vocabulary."
    )
