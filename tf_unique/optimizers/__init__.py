"""Keras optimizers for embeddings. Import this before you load a model that has one."""

from tf_unique.optimizers._optimizers import Adagrad, LazyAdam

__all__ = ["Adagrad", "LazyAdam"]

# A .keras file names the module, and this is the one that lasts.
Adagrad.__module__ = LazyAdam.__module__ = __name__
