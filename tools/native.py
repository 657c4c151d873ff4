"""Builds and runs the native tests and the fuzzer. It needs no TensorFlow."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from checkout import ROOT, core, cuda, ninja, tools

TESTS = ROOT / "tests/native"

_CLANG_FLAGS = ["-std=c++17", "-O1", "-g1", "-fno-sanitize-recover=all"]
_SANITIZERS = {
    "address": ["-fsanitize=address,undefined"],
    "thread": ["-fsanitize=thread"],
    # The fuzzer's bytes are choices, so tracing comparisons would only cost time.
    "fuzz": ["-fsanitize=address,undefined,fuzzer", "-fno-sanitize-coverage=trace-cmp"],
}


def checked_compiler(*flags: str) -> ninja.Compiler:
    """Returns the compiler of a release, but with assertions on."""
    return ninja.Compiler.of(tools.cxx(), [*core.CXX_FLAGS, *flags])


def build_suite() -> list[Path]:
    """Returns the objects of the tests, their oracle, and the code that runs a case."""
    build = ninja.Build(ROOT, ROOT / "build/tests/suite")
    names = [
        "unique_test.cc",
        "device.cc",
        "cases.cc",
        "member_cases.cc",
        "reference.cc",
    ]
    objects = build.compile(checked_compiler("-O2"), [TESTS / name for name in names])
    build.run()
    return objects


def require_nvcc() -> str:
    nvcc = cuda.find_nvcc()
    if nvcc is None:
        sys.exit("This needs nvcc {}.{} or later.".format(*cuda.OLDEST_VERSION))
    return nvcc


def build_program(kind: str) -> Path:
    """Returns the test program of one kind."""
    build = ninja.Build(ROOT, ROOT / "build/tests" / kind)
    tests, device, *oracle = build_suite()
    inputs: list[str | Path]
    if kind == "cuda":
        nvcc = require_nvcc()
        cxx = checked_compiler(f"-isystem{cuda.include_folder(nvcc)}")
        inputs = [tests, device, *build.compile(cxx, [TESTS / "cuda_device.cc"])]
        inputs += build.compile(
            cuda.compiler(nvcc, cuda.card_flags(nvcc)), core.sources(ROOT, "CUDA")
        )
        inputs += build.compile(cxx, core.sources(ROOT, "CORE", "WITH_CUDA"))
        inputs += [cuda.runtime(nvcc), "-ldl", "-lrt"]
    else:
        sources = [TESTS / "host_devices.cc"]
        if kind == "host":
            cxx, inputs = checked_compiler(), [tests, device]
        else:
            # The oracle stays plain: it would take most of the time, and mislead
            # the fuzzer.
            cxx = ninja.Compiler.of(["clang++"], _CLANG_FLAGS + _SANITIZERS[kind])
            main = "fuzz.cc" if kind == "fuzz" else "unique_test.cc"
            sources, inputs = [*sources, TESTS / main, TESTS / "device.cc"], []
        inputs += [*build.compile(cxx, sources), core.add_archive(build, cxx, None)]
    program = build.link(f"{kind}_test", cxx.command, [*oracle, *inputs, "-pthread"])
    build.run()
    return program


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-only", action="store_true")
    parser.add_argument("kind", choices=["host", "cuda", *_SANITIZERS])
    parser.add_argument(
        "arguments",
        nargs=argparse.REMAINDER,
        help="the percentage of the cases to run, or libFuzzer's flags",
    )
    options = parser.parse_args()
    try:
        program = build_program(options.kind)
    except tools.BuildError as error:
        sys.exit(str(error))
    if options.build_only:
        return 0
    return subprocess.run([program, *options.arguments], cwd=program.parent).returncode


if __name__ == "__main__":
    sys.exit(main())
