"""`python -m tf_unique`. By the time this runs, the import has built the ops."""

from __future__ import annotations

import argparse
import sys

import tensorflow as tf

import tf_unique


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m tf_unique")
    commands = parser.add_subparsers(dest="command")
    parser.set_defaults(xla=False)
    build = commands.add_parser("build", help="compile and report (the default)")
    build.add_argument("--xla", action="store_true", help="the XLA library too")
    path = commands.add_parser("path", help="print the path of the op library")
    path.add_argument("--xla", action="store_true", help="that of the XLA library")
    check = commands.add_parser("check", help="fail if a model needs this library")
    check.add_argument("saved_model", help="the folder of a SavedModel")
    arguments = parser.parse_args()

    if arguments.command == "path":
        print(tf_unique.library_path(xla=arguments.xla))
    elif arguments.command == "check":
        try:
            used = tf_unique.custom_ops_in(arguments.saved_model)
        except ValueError as error:
            check.error(str(error))
        print(f"It needs {', '.join(used)}." if used else "It needs no tf_unique op.")
        return 1 if used else 0
    else:
        print(f"tf_unique {tf_unique.__version__} on TensorFlow {tf.__version__}")
        print(f"Library: {tf_unique.library_path()}")
        if arguments.xla:
            print(f"XLA library: {tf_unique.library_path(xla=True)}")
        reason = tf_unique.why_no_gpu()
        print(f"GPU: not used. {reason}" if reason else "GPU: ready")
    return 0


if __name__ == "__main__":
    sys.exit(main())
