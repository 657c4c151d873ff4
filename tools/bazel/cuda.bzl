"""Compiles CUDA code with the nvcc that ./configure.sh found."""

load("@configured//:settings.bzl", "NVCC")

def cuda_object(name, source, headers):
    native.genrule(
        name = name,
        srcs = [source] + headers,
        outs = [name + ".pic.o"],
        cmd = "%s -I. -c $(location %s) -o $@" % (NVCC, source),
    )
