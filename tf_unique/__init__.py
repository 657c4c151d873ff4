"""Fast, exact unique for TensorFlow.

The first import compiles the ops against the installed TensorFlow.
"""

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
from tf_unique._process import (
    accelerate_builtins,
    accelerate_xla,
    library_path,
    why_no_gpu,
)
from tf_unique._results import Unique, UniqueAll, UniquePerRow, UniqueWithCounts
from tf_unique._route import portable
from tf_unique._saved_models import custom_ops_in

__version__ = "0.1.0"

__all__ = [
    "Unique",
    "UniqueAll",
    "UniquePerRow",
    "UniqueWithCounts",
    "accelerate_builtins",
    "accelerate_xla",
    "custom_ops_in",
    "library_path",
    "portable",
    "unique",
    "unique_across_replicas",
    "unique_all",
    "unique_consecutive",
    "unique_per_row",
    "unique_v2",
    "unique_values",
    "unique_with_counts",
    "unique_with_counts_v2",
    "why_no_gpu",
]

_gradient.register()
