"""Compiles, caches and loads the native code.

Only `op_library` and `loading` import TensorFlow. The rest also serves the wheel's
build and the native tests, where TensorFlow is absent.
"""
