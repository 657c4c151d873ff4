"""Keras layers. Import this module before you load a model that holds one."""

from tf_unique.layers._embedding_bag import EmbeddingBag
from tf_unique.layers._lookup import Lookup
from tf_unique.layers._unique import Unique

__all__ = ["EmbeddingBag", "Lookup", "Unique"]

# A .keras file names the module, and this is the one that lasts.
EmbeddingBag.__module__ = Lookup.__module__ = Unique.__module__ = __name__
