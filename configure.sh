#!/usr/bin/env bash
# Points Bazel at the TensorFlow of $PYTHON (by default python3), and at nvcc if
# there is one. TF_UNIQUE_CUDA=0 builds without CUDA. It installs nothing.
set -euo pipefail
root=$(cd "$(dirname "$0")" && pwd)
TF_CPP_MIN_LOG_LEVEL=2 exec "${PYTHON:-python3}" "$root/tools/configure_bazel.py"
