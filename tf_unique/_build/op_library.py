"""Builds the op library for the installed TensorFlow.

A library built for one minor version of TensorFlow does not load in the next.
So the wheel holds the compiled core and the source of the thin op layer.
"""

from __future__ import annotations

import platform
import sys
import warnings
from pathlib import Path

import tensorflow as tf

from tf_unique._build import cache, core, cuda, tools
from tf_unique._build.tools import BuildError

OLDEST_TENSORFLOW = (2, 16)
NEWEST_TESTED_TENSORFLOW = (2, 22)

_PACKAGE = Path(__file__).parents[1]
_READY_MADE = _PACKAGE / "libtf_unique.so"  # As Bazel leaves it.
_IN_WHEEL = _PACKAGE / "_native"
_ROOT = _IN_WHEEL if _IN_WHEEL.exists() else _PACKAGE.parent

FLAGS = (
    *("-std=c++17", "-O1", "-DNDEBUG", "-w", "-pipe"),
    *("-fPIC", "-shared", "-fvisibility=hidden", "-Wl,--exclude-libs,ALL"),
)


def find_or_build() -> Path:
    """Returns the library, and first compiles it if the cache lacks it."""
    check_version(tf.__version__)
    if _READY_MADE.exists():
        return _READY_MADE
    return cache.fetch(library_name(), _build)


def check_version(version: str) -> None:
    """Refuses a TensorFlow that is too old, and warns of an untested one."""
    minor = tuple(int(number) for number in version.split(".")[:2])
    tested = "{}.{} to {}.{}".format(*OLDEST_TENSORFLOW, *NEWEST_TESTED_TENSORFLOW)
    message = f"tf_unique supports TensorFlow {tested}, and this is {version}."
    if minor < OLDEST_TENSORFLOW:
        raise BuildError(f"{message} Run `pip install --upgrade tensorflow`.")
    if minor > NEWEST_TESTED_TENSORFLOW:
        warnings.warn(f"{message} Its ops may fail to compile.", stacklevel=2)


def library_name() -> str:
    """Changes with anything that would change the library."""
    facts = [
        *(tf.__version__, tf.version.GIT_VERSION, str(tf.test.is_built_with_cuda())),
        *(platform.machine(), *platform.libc_ver(), *FLAGS),
        *(flag for flag in tf.sysconfig.get_compile_flags() if flag.startswith("-D")),
    ]
    files = core.sources(_ROOT, "OPS", "HEADERS") + core.archives(_IN_WHEEL)
    if _ROOT != _IN_WHEEL:
        nvcc = cuda.find_nvcc()
        facts += [*core.CXX_FLAGS, *([nvcc, *cuda.card_flags(nvcc)] if nvcc else [])]
        files += core.sources(_ROOT, "CORE", "CPU", "CUDA", "WITH_CUDA", "WITHOUT_CUDA")
    return f"libtf_unique-{tf.__version__}-{tools.digest(facts, files)}.so"


def as_one_source(root: Path) -> str:
    """One file compiles fastest, as nearly all the time goes into TensorFlow's headers."""
    names = [source.relative_to(root) for source in core.sources(root, "OPS")]
    return "".join(f'#include "{name}"\n' for name in names)


def _build(target: Path) -> None:
    cxx = tools.cxx()
    work, folder = target.parents[0], target.parents[1]
    print(
        f"tf_unique: compiling the ops for TensorFlow {tf.__version__}, once, "
        f"into {folder}",
        file=sys.stderr,
        flush=True,
    )
    if _ROOT == _IN_WHEEL:
        archives = core.archives(_IN_WHEEL)
    else:
        archives = core.build_release(_ROOT, folder / "objects", work)
    whole = work / "ops.cc"
    whole.write_text(as_one_source(_ROOT))
    inputs = [*tf.sysconfig.get_compile_flags(), "-I", _ROOT, whole]
    # CUDA's runtime comes first: TensorFlow exports another.
    libraries = [*archives, *tf.sysconfig.get_link_flags(), "-ldl", "-lrt", "-pthread"]
    try:
        tools.run([*cxx, *FLAGS, *inputs, *libraries, "-o", target])
    except BuildError as error:
        raise BuildError(
            f"{error}\ntf_unique could not compile its ops for TensorFlow "
            f"{tf.__version__}. It needs g++ with C++17; CXX names another compiler."
        ) from None
