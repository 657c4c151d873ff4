"""How calls take part in a trace."""

from __future__ import annotations

import contextlib
from collections.abc import Callable
from typing import Any, TypeVar

import tensorflow as tf

_Function = TypeVar("_Function", bound=Callable[..., Any])

# One entry for each open portable(), on any thread.
portable_scopes: list[None] = []


def without_autograph(function: _Function) -> _Function:
    """Like `do_not_convert`, but adds no wrapper to slow small eager calls."""
    function.autograph_info__ = None  # type: ignore[attr-defined]
    return function


def name_scope(name: str) -> contextlib.AbstractContextManager[Any]:
    """An eager op has no name, and the scope would slow a small call."""
    return contextlib.nullcontext() if tf.executing_eagerly() else tf.name_scope(name)
