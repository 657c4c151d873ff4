"""Registers the gradient of each op."""

from __future__ import annotations

import contextlib

import tensorflow as tf

from tf_unique._routes.kernels import reduce_gradient, unique_gradient

_GRADIENTS = {
    "TfUnique>PlainUnique": None,
    "TfUnique>Unique": unique_gradient.of_elements,
    "TfUnique>UniqueV2": unique_gradient.of_slices,
    "TfUnique>UniqueConsecutive": unique_gradient.of_slices,
    "TfUnique>UniquePerRow": unique_gradient.of_elements,
    "TfUnique>Reduce": reduce_gradient.of_data,
    "TfUnique>Positions": None,
    "TfUnique>IndexOf": None,
    "TfUnique>DropDuplicatesDataset": None,
    **{
        f"TfUnique>Vocabulary{name}": None
        for name in (
            *("", "Add", "IndexOf", "KeysOf", "CountsOf", "EqualNan", "Size"),
            *("Export", "Import", "Restore", "Release"),
        )
    },
}


def register() -> None:
    """Does nothing if an earlier import has registered them."""
    for name, gradient in _GRADIENTS.items():
        with contextlib.suppress(KeyError):
            tf.RegisterGradient(name)(gradient) if gradient else tf.no_gradient(name)
