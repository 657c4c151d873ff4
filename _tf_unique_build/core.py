"""Builds the kernels below the op layer, which need no TensorFlow."""

from __future__ import annotations

import runpy
import shutil
from pathlib import Path

from _tf_unique_build import cuda, tools
from _tf_unique_build.ninja import Build, Compiler
from _tf_unique_build.tools import BuildError

# A square root vectorizes only if it need not set errno. That changes no result.
CXX_FLAGS = (
    "-std=c++17",
    "-O3",
    "-fno-math-errno",
    "-fPIC",
    "-fvisibility=hidden",
    "-Wall",
)
ARCHIVE = "libtf_unique_core.a"
SOURCE_LISTS = "kernels/sources.bzl"


def sources(root: Path, *lists: str) -> list[Path]:
    """Returns the files of these lists, which Bazel reads too."""
    patterns = runpy.run_path(str(root / SOURCE_LISTS))
    return [f for name in lists for p in patterns[name] for f in sorted(root.glob(p))]


def add_archive(build: Build, cxx: Compiler, nvcc: Compiler | None) -> Path:
    """Adds the steps that make the kernels' static library."""
    root = build.root
    objects = build.compile(nvcc, sources(root, "CUDA")) if nvcc else []
    gpu_host_code = "WITH_CUDA" if nvcc else "WITHOUT_CUDA"
    objects += build.compile(cxx, sources(root, "CORE", "CPU", gpu_host_code))
    return build.archive(ARCHIVE, objects)


def release_compiler() -> Compiler:
    return Compiler.of(tools.cxx(), [*CXX_FLAGS, "-DNDEBUG"])


def build_release(root: Path, store: Path, out: Path) -> list[Path]:
    """Writes the archives that the op layer links to `out`, and returns them."""
    nvcc = cuda.find_nvcc()
    cxx = release_compiler()
    cuda_compiler = cuda.compiler(nvcc, cuda.architecture_flags(nvcc)) if nvcc else None
    configuration = tools.digest([str(root), repr(cxx), repr(cuda_compiler)])
    build = Build(root, store, store / configuration)
    archive = add_archive(build, cxx, cuda_compiler)
    try:
        build.run()
    except BuildError as error:
        raise BuildError(f"{error}\n{cuda.WAY_OUT}" if nvcc else str(error)) from None
    out.mkdir(parents=True, exist_ok=True)
    files = [archive, cuda.runtime(nvcc)] if nvcc else [archive]
    return [shutil.copyfile(file, out / file.name) for file in files]


def archives(folder: Path) -> list[Path]:
    """Returns the archives that `build_release` left in `folder`, in link order."""
    return [path for path in (folder / ARCHIVE, folder / cuda.RUNTIME) if path.exists()]
