"""Forwards to the rules that are built in."""

def py_binary(**arguments):
    native.py_binary(**arguments)

def py_library(**arguments):
    native.py_library(**arguments)

def py_test(**arguments):
    native.py_test(**arguments)
