"""Builds and runs the native tests and the fuzzer. It needs no TensorFlow."""

from __future__ import annotations

import argparse
import runpy
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[1]
TESTS = ROOT / "tests/native"
# Loaded by path, as importing the package would import TensorFlow.
compiler = SimpleNamespace(**runpy.run_path(str(ROOT / "tf_unique/_compiler.py")))

_CLANG = ["clang++", "-std=c++17", "-O1", "-g1", "-fno-sanitize-recover=all"]
_SANITIZED = {
    "address": [*_CLANG, "-fsanitize=address,undefined"],
    "thread": [*_CLANG, "-fsanitize=thread"],
    # The fuzzer's bytes are choices, so tracing comparisons would only cost time.
    "fuzz": [
        *_CLANG,
        *("-fsanitize=address,undefined,fuzzer", "-fno-sanitize-coverage=trace-cmp"),
    ],
}


def build(kind: str) -> Path:
    """Returns the test program of one kind."""
    nvcc = compiler.find_nvcc() if kind == "cuda" else None
    if kind == "cuda" and nvcc is None:
        sys.exit("The CUDA tests need nvcc 13 or later.")
    sources = [
        *compiler.core_sources(ROOT, nvcc),
        TESTS / ("fuzz.cc" if kind == "fuzz" else "unique_test.cc"),
        TESTS / ("cuda_device.cu" if nvcc else "host_devices.cc"),
        TESTS / "device.cc",
    ]
    plain, plain_out = [*compiler.cxx(), *compiler.CXX_FLAGS], ROOT / "build/objects"
    command = _SANITIZED.get(kind, plain)
    out = ROOT / "build" / kind if kind in _SANITIZED else plain_out
    objects = compiler.compile_all(ROOT, sources, out, command)
    # Instrumented, these would take most of the time, and mislead the fuzzer.
    oracle = [TESTS / "cases.cc", TESTS / "reference.cc"]
    objects += compiler.compile_all(ROOT, oracle, plain_out, plain)
    libraries = [compiler.cuda_runtime(nvcc), "-ldl", "-lrt"] if nvcc else []
    program = out / f"{kind}_test"
    compiler.run([*command, *objects, *libraries, "-pthread", "-o", program])
    return program


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-only", action="store_true")
    parser.add_argument("kind", choices=["host", "cuda", *_SANITIZED])
    parser.add_argument(
        "arguments",
        nargs=argparse.REMAINDER,
        help="the percentage of the cases to run, or libFuzzer's flags",
    )
    options = parser.parse_args()
    try:
        program = build(options.kind)
    except compiler.BuildError as error:
        sys.exit(str(error))
    if options.build_only:
        return 0
    return subprocess.run([program, *options.arguments], cwd=program.parent).returncode


if __name__ == "__main__":
    sys.exit(main())
