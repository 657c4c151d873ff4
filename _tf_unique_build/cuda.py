"""Finds a CUDA compiler, and chooses the GPUs to compile for."""

from __future__ import annotations

import os
import platform
import re
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

from _tf_unique_build import tools
from _tf_unique_build.ninja import Compiler
from _tf_unique_build.tools import BuildError

RUNTIME = "libcudart_static.a"
OLDEST_VERSION = (12, 4)
WAY_OUT = "To build without CUDA, set TF_UNIQUE_CUDA=0."
# These ARM boards run only their own machine code, which no other GPU runs.
_TEGRAS = {53, 62, 72, 87, 101, 110}


def is_wanted() -> bool:
    return os.environ.get("TF_UNIQUE_CUDA") != "0"


def look_for_nvcc() -> str | None:
    """Returns the first CUDA compiler that is new enough."""
    for nvcc in filter(None, map(shutil.which, _places())):
        release = re.search(r"release (\d+)\.(\d+)", _ask(nvcc, "--version"))
        if release and (int(release[1]), int(release[2])) >= OLDEST_VERSION:
            return nvcc
    return None


def find_nvcc() -> str | None:
    """Returns the compiler that TF_UNIQUE_CUDA allows, or demands."""
    nvcc = look_for_nvcc() if is_wanted() else None
    if nvcc is None and os.environ.get("TF_UNIQUE_CUDA") == "1":
        raise BuildError(
            "TF_UNIQUE_CUDA is 1, but there is no nvcc {}.{} or later on the PATH or "
            "in CUDA_HOME.".format(*OLDEST_VERSION)
        )
    return nvcc


def architectures(nvcc: str) -> list[int]:
    """Returns those in TF_UNIQUE_CUDA_ARCHS, or enough for all that `nvcc` knows."""
    if chosen := os.environ.get("TF_UNIQUE_CUDA_ARCHS"):
        # The kernels use no feature that a suffix, as in 90a, would unlock.
        if not re.fullmatch(r"\s*\d+[af]?\s*(,\s*\d+[af]?\s*)*", chosen):
            raise BuildError(
                f"TF_UNIQUE_CUDA_ARCHS must be a list like 75,90, but is {chosen!r}"
            )
        return sorted(set(map(int, re.findall(r"\d+", chosen))))
    known = set(map(int, re.findall(r"sm_(\d+)", _ask(nvcc, "--list-gpu-code"))))
    # Machine code also runs on later GPUs of the same major version.
    cards = known - _TEGRAS
    oldest = {min(a for a in cards if a // 10 == b // 10) for b in cards}
    return sorted(
        oldest | (known & _TEGRAS if platform.machine() == "aarch64" else set())
    )


def architecture_flags(nvcc: str) -> list[str]:
    """Returns flags for machine code, and for PTX that later GPUs can compile."""
    targets = architectures(nvcc)
    return [
        "--threads=0",  # Not for a dry run, which it breaks in CUDA 12.
        *(f"-gencode=arch=compute_{target},code=sm_{target}" for target in targets),
        f"-gencode=arch=compute_{targets[-1]},code=compute_{targets[-1]}",
    ]


def compiler(nvcc: str, targets: list[str]) -> Compiler:
    """Returns nvcc, with CXX as its host compiler."""
    cxx = tools.cxx()
    # nvcc takes one program, so a launcher such as ccache is left out.
    first_flag = next((i for i, w in enumerate(cxx) if w.startswith("-")), len(cxx))
    host, host_flags = cxx[first_flag - 1], cxx[first_flag:]
    flags = [
        *("-std=c++17", "-O3", "-DNDEBUG", "--extended-lambda"),
        *("-Wno-deprecated-gpu-targets", "-ccbin", shutil.which(host) or host),
        *(
            f"-Xcompiler={flag}"
            for flag in ("-fPIC", "-fvisibility=hidden", *host_flags)
        ),
    ]
    version = _ask(nvcc, "--version") + tools.run([*cxx, "--version"])
    return Compiler([nvcc, *flags, *targets], version)


def runtime(nvcc: str) -> Path:
    """Returns the static CUDA runtime that belongs to `nvcc`."""
    return _in_toolkit(nvcc, "lib*", RUNTIME)


def include_folder(nvcc: str) -> Path:
    return _in_toolkit(nvcc, "include", "cuda_runtime_api.h").parent


def _in_toolkit(nvcc: str, folder: str, name: str) -> Path:
    # A dry run names the toolkit even when nvcc is a link or a script.
    plan = tools.run([*compiler(nvcc, []).command, "--dryrun", "-c", "any.cu"])
    for top in re.findall(r"^#\$ TOP=(.*)$", plan, re.MULTILINE):
        for pattern in (f"{folder}/{name}", f"targets/*/{folder}/{name}"):
            for file in sorted(Path(top).glob(pattern)):
                return file.resolve()
    raise BuildError(
        f"{nvcc} comes with no {name}. Install the whole CUDA toolkit. {WAY_OUT}"
    )


def _places() -> Iterator[str]:
    yield "nvcc"
    yield f"{os.environ.get('CUDA_HOME', '/usr/local/cuda')}/bin/nvcc"
    for folder in sys.path:  # Other packages bring PyPI's nvcc without its headers.
        toolkit = Path(folder, "nvidia/cu13")
        if (toolkit / "include/cccl").exists() and (toolkit / "lib" / RUNTIME).exists():
            yield str(toolkit / "bin/nvcc")


def _ask(nvcc: str, flag: str) -> str:
    try:
        return tools.run([nvcc, flag])
    except BuildError as error:
        raise BuildError(f"{error}\n{WAY_OUT}") from None
