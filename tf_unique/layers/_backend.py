"""The layers run on Keras's TensorFlow backend alone."""

from __future__ import annotations

import keras


def require_tensorflow(name: str) -> None:
    """Other backends narrow int64, which merges keys, and cannot run the ops."""
    if (backend := keras.backend.backend()) != "tensorflow":
        raise RuntimeError(
            f"tf_unique's {name} needs Keras's TensorFlow backend, but that is "
            f"{backend!r}. Set KERAS_BACKEND=tensorflow."
        )
