#!/usr/bin/env bash
# Usage: pytest.sh PYTHON ARGUMENTS. Tests the package in Bazel's runfiles.
export PYTHONPATH=$PWD HOME=$TEST_TMPDIR
exec "$1" -m pytest -p no:cacheprovider "${@:2}"
