"""Compiles and caches the native code.

It stands apart from `tf_unique`, as the wheel and the native tests are built with no
TensorFlow at hand. Only `op_library` imports that.
"""

import platform
import sys

# pip comes here first, on every system.
if platform.system() != "Linux":
    sys.exit("tf_unique runs only on Linux, so use a Linux container or WSL 2.")
