"""Forwards to the rules that are built in."""

def java_binary(**arguments):
    native.java_binary(**arguments)

def java_import(**arguments):
    native.java_import(**arguments)

def java_library(**arguments):
    native.java_library(**arguments)
