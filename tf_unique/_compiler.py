"""Compiles the parts that need no TensorFlow.

This file imports only the standard library, because `setup.py` and the native
tests load it where TensorFlow is absent.
"""

from __future__ import annotations

import hashlib
import os
import re
import shlex
import shutil
import subprocess
import sys
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

CXX_FLAGS = ("-std=c++17", "-O3", "-fPIC", "-fvisibility=hidden", "-Wall")
CORE_ARCHIVE = "libtf_unique_core.a"
CUDA_RUNTIME = "libcudart_static.a"

# The first is the oldest that nvcc 13 takes. Later cards compile the PTX of
# the last.
_DEFAULT_ARCHITECTURES = "75,80,90"
_OLDEST_CUDA = 13
_CHECKSUM_BYTES = hashlib.sha256().digest_size
_INCLUDE = re.compile(r'^#include "(.+)"', re.MULTILINE)


class BuildError(ImportError):
    """The native code could not be built or loaded. The message says why."""


def cxx() -> list[str]:
    """Returns the command of the C++ compiler."""
    command = shlex.split(os.environ.get("CXX", "")) or ["g++"]
    if shutil.which(command[0]) is None:
        raise BuildError(
            f"tf_unique needs a C++ compiler and cannot find {command[0]!r}. "
            "Install g++ (`apt-get install g++`), or name a compiler in CXX."
        )
    return command


def run(command: Sequence[str | Path]) -> str:
    """Runs a build tool, and returns what it printed."""
    words = [str(word) for word in command]
    try:
        done = subprocess.run(words, capture_output=True, text=True, errors="replace")
    except OSError as error:
        raise BuildError(f"tf_unique cannot run {words[0]!r}: {error}") from error
    if done.returncode != 0:
        raise BuildError(f"This failed: {shlex.join(words)}\n{done.stderr[:4000]}")
    return done.stdout + done.stderr


def find_nvcc() -> str | None:
    """Returns a CUDA compiler that is new enough, if CUDA is wanted."""
    wanted = os.environ.get("TF_UNIQUE_CUDA")
    if wanted == "0":
        return None
    home = os.environ.get("CUDA_HOME", "/usr/local/cuda")
    for nvcc in filter(None, map(shutil.which, ["nvcc", f"{home}/bin/nvcc"])):
        release = re.search(r"release (\d+)", run([nvcc, "--version"]))
        if release and int(release[1]) >= _OLDEST_CUDA:
            return nvcc
    if wanted == "1":
        raise BuildError(
            f"TF_UNIQUE_CUDA is 1, but there is no nvcc {_OLDEST_CUDA} or later "
            "on the PATH or in CUDA_HOME."
        )
    return None


def nvcc_flags() -> list[str]:
    """Returns nvcc's flags, for the cards in TF_UNIQUE_CUDA_ARCHS."""
    cards = os.environ.get("TF_UNIQUE_CUDA_ARCHS", _DEFAULT_ARCHITECTURES).split(",")
    return [
        *("-std=c++17", "-O3", "--extended-lambda", "--threads=0"),
        "-Xcompiler=-fPIC,-fvisibility=hidden",
        *(f"-gencode=arch=compute_{card},code=sm_{card}" for card in cards),
        f"-gencode=arch=compute_{cards[-1]},code=compute_{cards[-1]}",
    ]


def cuda_runtime(nvcc: str) -> Path:
    """Returns the static CUDA runtime that belongs to `nvcc`."""
    # A dry run names the toolkit even when nvcc is a link or a script.
    plan = run([nvcc, "--dryrun", "-c", "any.cu"])
    for top in re.findall(r"^#\$ TOP=(.*)$", plan, re.MULTILINE):
        for library in sorted(Path(top).glob(f"lib*/{CUDA_RUNTIME}")):
            return library.resolve()
    raise BuildError(
        f"{nvcc} comes with no {CUDA_RUNTIME}. Install the whole CUDA toolkit, "
        "or set TF_UNIQUE_CUDA=0."
    )


def digest(words: Iterable[str], files: Iterable[Path]) -> str:
    """Returns a name for what is built from these flags and files."""
    pieces = [word.encode() for word in words] + [f.read_bytes() for f in files]
    hashes = b"".join(hashlib.sha256(piece).digest() for piece in pieces)
    return hashlib.sha256(hashes).hexdigest()[:24]


def seal(built: Path, target: Path) -> None:
    """Appends a checksum, which linkers and loaders ignore, and renames atomically."""
    data = built.read_bytes()
    built.write_bytes(data + hashlib.sha256(data).digest())
    built.replace(target)


def is_sealed(file: Path) -> bool:
    """Returns whether `file` is as `seal` left it."""
    try:
        data = file.read_bytes()
    except OSError:
        return False
    return hashlib.sha256(data[:-_CHECKSUM_BYTES]).digest() == data[-_CHECKSUM_BYTES:]


def with_headers(root: Path, sources: Iterable[Path]) -> list[Path]:
    """Returns `sources` and all files under `root` that they include."""
    found = list(sources)
    for file in found:
        included = (root / name for name in _INCLUDE.findall(file.read_text("utf-8")))
        found += [path for path in included if path not in found and path.exists()]
    return found


def core_sources(root: Path, nvcc: str | None) -> list[Path]:
    """Returns the sources below the op layer, the slowest first."""
    gpu = root / "kernels/gpu" / ("unique.cu" if nvcc else "no_cuda.cc")
    return [gpu, root / "kernels/core/hash.cc", *sorted(root.glob("kernels/cpu/*.cc"))]


def op_sources(root: Path) -> list[Path]:
    """Returns the sources that include TensorFlow."""
    return sorted(root.glob("kernels/ops/*.cc"))


def compile_all(
    root: Path, sources: Sequence[Path], out: Path, command: Sequence[str]
) -> list[Path]:
    """Returns the objects of `sources`, compiling those that `out` lacks.

    `command` is the C++ compiler with its flags. CUDA files go to nvcc.
    """

    def compile_one(source: Path) -> Path:
        is_cuda = source.suffix == ".cu"
        tool = [find_nvcc() or "nvcc", *nvcc_flags()] if is_cuda else command
        name = f"{source.parent.name}_{source.stem}"
        target = out / f"{name}-{digest(tool, with_headers(root, [source]))}.o"
        if not is_sealed(target):
            partial = target.with_suffix(f".{os.getpid()}.partial")
            sys.stderr.write(run([*tool, "-I", root, "-c", source, "-o", partial]))
            for stale in out.glob(f"{name}-*.o"):
                stale.unlink()
            seal(partial, target)
        return target

    out.mkdir(0o700, parents=True, exist_ok=True)  # What is there gets linked.
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        return list(pool.map(compile_one, sources))


def build_core(root: Path, objects: Path, out: Path) -> list[Path]:
    """Writes the archives that the op layer links to `out`, and returns them."""
    nvcc = find_nvcc()
    members = compile_all(root, core_sources(root, nvcc), objects, [*cxx(), *CXX_FLAGS])
    out.mkdir(parents=True, exist_ok=True)
    for stale in archives(out):
        stale.unlink()
    run(["ar", "rcsD", out / CORE_ARCHIVE, *members])
    if nvcc:
        shutil.copyfile(cuda_runtime(nvcc), out / CUDA_RUNTIME)
    return archives(out)


def archives(folder: Path) -> list[Path]:
    """Returns the archives that `build_core` left in `folder`, in link order."""
    paths = [folder / CORE_ARCHIVE, folder / CUDA_RUNTIME]
    return [path for path in paths if path.exists()]
