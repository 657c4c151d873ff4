"""Builds and runs the native tests and the fuzzer, with no TensorFlow."""

from __future__ import annotations

import argparse
import subprocess
import sys
from pathlib import Path

from checkout import OBJECTS, ROOT, core, cuda, ninja, tools

TESTS = ROOT / "tests/native"

_HOST_SOURCES = [
    "embedding_checks.cc",
    "host_devices.cc",
    "record_checks.cc",
    "vocabulary_checks.cc",
]
_CLANG_FLAGS = ["-std=c++17", "-O1", "-g1", "-fno-sanitize-recover=all"]
# The fuzzer links the same objects. Its bytes are choices, so tracing comparisons
# would only cost time.
_ADDRESS_FLAGS = [
    "-fsanitize=address,undefined,fuzzer-no-link",
    "-fno-sanitize-coverage=trace-cmp",
]
_SANITIZERS = {
    "address": _ADDRESS_FLAGS,
    "thread": ["-fsanitize=thread"],
    "fuzz": _ADDRESS_FLAGS,
}


def test_compiler(*flags: str) -> ninja.Compiler:
    """Returns the compiler of a release, with less optimization."""
    release = core.release_compiler()
    return release._replace(command=[*release.command, "-O1", *flags])


def add_oracle(build: ninja.Build) -> list[Path]:
    """Never sanitized: it would take most of the time, and mislead the fuzzer."""
    names = ["cases.cc", "member_cases.cc", "reference.cc"]
    return build.compile(test_compiler(), [TESTS / name for name in names])


def add_suite(build: ninja.Build) -> list[Path]:
    """Returns the objects of the tests, which lack only a list of devices."""
    sources = [TESTS / "unique_test.cc", TESTS / "device.cc"]
    return [*build.compile(test_compiler(), sources), *add_oracle(build)]


def add_gpu_sweep(build: ninja.Build, cxx: ninja.Compiler) -> list[Path]:
    return build.compile(cxx, sorted(ROOT.glob("benchmarks/gpu_sweep/*.cc")))


def require_nvcc() -> str:
    nvcc = cuda.find_nvcc()
    if nvcc is None:
        sys.exit("This needs nvcc {}.{} or later.".format(*cuda.OLDEST_VERSION))
    return nvcc


def _add_cuda_programs(build: ninja.Build) -> None:
    nvcc = require_nvcc()
    cxx = test_compiler(f"-isystem{cuda.include_folder(nvcc)}")
    cuda_compiler = cuda.compiler(nvcc, cuda.architecture_flags(nvcc))
    kernels: tools.Command = [
        *build.compile(cuda_compiler, core.sources(ROOT, "CUDA")),
        *build.compile(
            core.release_compiler(), core.sources(ROOT, "CORE", "WITH_CUDA")
        ),
        *(cuda.runtime(nvcc), "-ldl", "-lrt", "-pthread"),
    ]
    tests = [*add_suite(build), *build.compile(cxx, [TESTS / "cuda_device.cc"])]
    build.link("cuda_test", cxx.command, [*tests, *kernels])
    sweep = add_gpu_sweep(build, cxx)
    build.link("gpu_sweep", cxx.command, [*sweep, *kernels])


def _add_host_program(build: ninja.Build) -> None:
    """It tests the very objects that the wheel holds."""
    cxx = test_compiler()
    inputs = [
        *build.compile(cxx, [TESTS / name for name in _HOST_SOURCES]),
        *add_suite(build),
    ]
    inputs.append(core.add_archive(build, core.release_compiler(), None))
    build.link("host_test", cxx.command, [*inputs, "-pthread"])


def _add_sanitized_program(build: ninja.Build, kind: str) -> None:
    """Assertions are on here."""
    cxx = ninja.Compiler.of(["clang++"], _CLANG_FLAGS + _SANITIZERS[kind])
    main = "fuzz.cc" if kind == "fuzz" else "unique_test.cc"
    sources = [TESTS / name for name in (*_HOST_SOURCES, main, "device.cc")]
    inputs = [*build.compile(cxx, sources), *add_oracle(build)]
    inputs.append(core.add_archive(build, cxx, None))
    driver = ["-fsanitize=fuzzer"] if kind == "fuzz" else []
    build.link(f"{kind}_test", [*cxx.command, *driver], [*inputs, "-pthread"])


def build_program(kind: str) -> Path:
    """Returns the test program of one kind."""
    build = ninja.Build(ROOT, OBJECTS, ROOT / "build/tests" / kind)
    if kind == "cuda":
        _add_cuda_programs(build)
    elif kind == "host":
        _add_host_program(build)
    else:
        _add_sanitized_program(build, kind)
    build.run()
    return build.folder / f"{kind}_test"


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
    program = build_program(options.kind)
    if options.build_only:
        return 0
    return subprocess.run([program, *options.arguments], cwd=program.parent).returncode


if __name__ == "__main__":
    sys.exit(main())
