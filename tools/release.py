"""Builds a manylinux wheel with ready-made libraries, and writes it to dist/.

Usage: release.py MACHINE [TENSORFLOWS]. A library goes in only after its tests pass.
"""

from __future__ import annotations

import functools
import os
import platform
import re
import shutil
import sys
import tempfile
from collections import ChainMap
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import conda
from checkout import ROOT, run
from environments import Environment, build_wheel, create_all, emulator, tool
from toolchain import GLIBC, Toolchain

_MOST_BYTES = 100 * 10**6  # PyPI's limit.
_BUILD = """
from _tf_unique_build.op_library import OPS, XLA, find_or_build, ready_made_name
for library in OPS, XLA:
    print(ready_made_name(library), find_or_build(library), sep="\\n")
"""
_TESTS = [
    *("-m", "pytest", "-q", "-p", "no:cacheprovider", "--sample"),
    *("tests/api/test_worked_cases.py", "tests/api/test_errors.py"),
    "tests/export/test_stored.py",
]
# CUDA 12 serves the most drivers and GPUs, and TensorFlow itself uses it.
_CUDA = [
    *("cuda-version=12.8", "cuda-nvcc-tools", "cuda-nvcc-impl"),
    *("cuda-cudart-static", "cuda-cudart-dev", "cuda-cccl"),
]


def build_and_test_libraries(
    environment: Environment, wheel: Path, cxx: str
) -> dict[str, str]:
    """Returns each library's file, by the name that it has in a release."""
    environment.install(wheel)
    variables = {"TF_UNIQUE_CACHE": str(environment.folder / "cache"), "CXX": cxx}
    lines = environment.run("-c", _BUILD, **variables).splitlines()
    environment.run(*_TESTS, **variables)
    print(f"Built and tested the libraries for {environment.name}.", flush=True)
    return dict(zip(lines[::2], lines[1::2]))


def _test_natively(toolchain: Toolchain) -> None:
    """These throw errors across threads, with the oldest libstdc++ at hand."""
    run(sys.executable, "tools/native.py", "--build-only", "host", CXX=toolchain.cxx)
    if toolchain.machine == "x86_64":
        old = conda.fetch("libstdcxx-ng=7.5") / "lib/libstdc++.so.6"
        runner = ["env", f"LD_PRELOAD={old}"]
    else:
        runner = [] if toolchain.machine == platform.machine() else emulator()
    print(run(*runner, ROOT / "build/tests/host/host_test", "10"), flush=True)


def _unpack_core(toolchain: Toolchain, work: Path) -> Path:
    """Returns the files of a wheel that has no op library yet."""
    cuda = {"TF_UNIQUE_CUDA": "0"}
    if toolchain.machine == "x86_64":
        path = f"{conda.fetch(*_CUDA) / 'bin'}{os.pathsep}{os.environ['PATH']}"
        cuda = {"TF_UNIQUE_CUDA": "1", "PATH": path}
    wheel = build_wheel(work / "core", CXX=toolchain.cxx, **cuda)
    name = tool("wheel", "tags", f"--platform-tag=linux_{toolchain.machine}", wheel)
    tool("wheel", "unpack", "--dest", work / "tree", wheel.with_name(name))
    (tree,) = (work / "tree").iterdir()
    toolchain.complete_archives(tree / "tf_unique/_native")
    return tree


def _pack(tree: Path) -> Path:
    tool("wheel", "pack", "--dest-dir", tree.parent, tree)
    (wheel,) = tree.parent.glob("*.whl")
    return wheel


def _publish(wheel: Path, machine: str) -> None:
    """auditwheel finds the oldest system on which the libraries load."""
    audited = wheel.parent / "audited"
    # The user's own TensorFlow provides these.
    tool("auditwheel", "repair", "--exclude", "libtensorflow*", "-w", audited, wheel)
    (wheel,) = audited.iterdir()
    needs = re.findall(r"manylinux_(\d+)_(\d+)", wheel.name)
    if min((int(major), int(minor)) for major, minor in needs) > GLIBC:
        sys.exit(f"{wheel.name} would not install on a system with glibc {GLIBC}.")
    if wheel.stat().st_size > _MOST_BYTES:
        sys.exit("That is too large for PyPI. Build for fewer GPUs or TensorFlows.")

    tag = "manylinux_{}_{}_{}".format(*GLIBC, machine)  # As TensorFlow's own.
    name = tool("wheel", "tags", f"--platform-tag={tag}", wheel)
    (ROOT / "dist").mkdir(exist_ok=True)
    for earlier in ROOT.glob(f"dist/*{machine}.whl"):
        earlier.unlink()
    release = Path(shutil.copy(audited / name, ROOT / "dist"))
    print(f"Wrote {release}, of {release.stat().st_size / 1e6:.0f} MB.")


def main(machine: str, tensorflows: list[str]) -> None:
    environments = create_all(machine, tensorflows)
    toolchain = Toolchain(machine)
    _test_natively(toolchain)
    with tempfile.TemporaryDirectory() as work:
        tree = _unpack_core(toolchain, Path(work))
        build = functools.partial(
            build_and_test_libraries, wheel=_pack(tree), cxx=toolchain.cxx
        )
        with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
            libraries = ChainMap(*pool.map(build, environments))
        for name, file in libraries.items():
            target = tree / "tf_unique/_native" / name
            run(toolchain.tool("strip"), "--strip-unneeded", file, "-o", target)
            tool("patchelf", "--remove-rpath", target)  # It leads to the toolchain.
        _publish(_pack(tree), machine)


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2:])
