"""Fast, exact unique for TensorFlow.

Unless the wheel has ops for the installed TensorFlow, the first import compiles them.
"""

import importlib
from types import ModuleType

from tf_unique import _gradient
from tf_unique._api import (
    unique,
    unique_across_replicas,
    unique_all,
    unique_consecutive,
    unique_per_row,
    unique_v2,
    unique_values,
    unique_with_counts,
    unique_with_counts_v2,
)
from tf_unique._jobs import sum_duplicates, unique_groups, unique_reduce
from tf_unique._lookup import index_of, isin
from tf_unique._process import (
    accelerate_builtins,
    accelerate_xla,
    library_path,
    why_no_gpu,
)
from tf_unique._results import (
    Unique,
    UniqueAll,
    UniqueGroups,
    UniquePerRow,
    UniqueReduce,
    UniqueWithCounts,
)
from tf_unique._route import portable
from tf_unique._saved_models import custom_ops_in

__version__ = "0.2.0"

__all__ = [
    "Unique",
    "UniqueAll",
    "UniqueGroups",
    "UniquePerRow",
    "UniqueReduce",
    "UniqueWithCounts",
    "accelerate_builtins",
    "accelerate_xla",
    "custom_ops_in",
    "index_of",
    "isin",
    "library_path",
    "portable",
    "sum_duplicates",
    "unique",
    "unique_across_replicas",
    "unique_all",
    "unique_consecutive",
    "unique_groups",
    "unique_per_row",
    "unique_reduce",
    "unique_v2",
    "unique_values",
    "unique_with_counts",
    "unique_with_counts_v2",
    "why_no_gpu",
]

_gradient.register()


def __getattr__(name: str) -> ModuleType:
    """Imports `tf_unique.layers`, and so Keras, only when it is used."""
    if name == "layers":
        return importlib.import_module("tf_unique.layers")
    raise AttributeError(f"module 'tf_unique' has no attribute {name!r}")
