"""Fast, exact unique for TensorFlow.

Unless the wheel has ops for the installed TensorFlow, the first import compiles them.
"""

import importlib
from types import ModuleType

from tf_unique._api.across_replicas import unique_across_replicas
from tf_unique._api.datasets import drop_duplicates
from tf_unique._api.duplicated import duplicated
from tf_unique._api.groups import unique_groups
from tf_unique._api.index_of import index_of, isin
from tf_unique._api.per_row import unique_per_row
from tf_unique._api.reduce import sum_duplicates, unique_reduce
from tf_unique._api.saved_models import custom_ops_in
from tf_unique._api.sharded_vocabulary import ShardedVocabulary
from tf_unique._api.switches import (
    accelerate_builtins,
    accelerate_xla,
    library_path,
    portable,
    why_no_gpu,
)
from tf_unique._api.unique import (
    unique,
    unique_all,
    unique_consecutive,
    unique_v2,
    unique_values,
    unique_with_counts,
    unique_with_counts_v2,
)
from tf_unique._api.vocabulary import Vocabulary
from tf_unique._backends import choice as _choice
from tf_unique._calls.results import (
    Added,
    MostCommon,
    Unique,
    UniqueAll,
    UniqueGroups,
    UniquePerRow,
    UniqueReduce,
    UniqueWithCounts,
)
from tf_unique._process import xla as _xla

__version__ = "0.6.0"

__all__ = [
    "Added",
    "MostCommon",
    "ShardedVocabulary",
    "Unique",
    "UniqueAll",
    "UniqueGroups",
    "UniquePerRow",
    "UniqueReduce",
    "UniqueWithCounts",
    "Vocabulary",
    "accelerate_builtins",
    "accelerate_xla",
    "custom_ops_in",
    "drop_duplicates",
    "duplicated",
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

_choice.register_gradients()
_xla.load_if_built()


def __getattr__(name: str) -> ModuleType:
    """Imports what needs Keras, only when it is used."""
    if name in ("layers", "optimizers"):
        return importlib.import_module(f"tf_unique.{name}")
    raise AttributeError(f"module 'tf_unique' has no attribute {name!r}")
