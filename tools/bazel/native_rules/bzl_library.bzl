"""Documentation needs this rule, and a build does not."""

def bzl_library(name, **_):
    native.filegroup(name = name)
