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

from tf_unique import _cache, _compiler
from tf_unique._compiler import BuildError

OLDEST_TENSORFLOW = (2, 16)
NEWEST_TESTED_TENSORFLOW = (2, 22)

_PACKAGE = Path(__file__).parent
_BUILT_BY_BAZEL = _PACKAGE / "libtf_unique.so"
_IN_WHEEL = _PACKAGE / "_native"
_ROOT = _IN_WHEEL if _IN_WHEEL.exists() else _PACKAGE.parent

_FLAGS = (
    *("-std=c++17", "-O1", "-DNDEBUG", "-w", "-pipe"),
    *("-fPIC", "-shared", "-fvisibility=hidden", "-Wl,--exclude-libs,ALL"),
)


def find_or_build() -> Path:
    """Returns the library, and first compiles it if the cache lacks it."""
    check_version(tf.__version__)
    if _BUILT_BY_BAZEL.exists():
        return _BUILT_BY_BAZEL
    return _cache.fetch(library_name(), _build)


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
        *(platform.machine(), *platform.libc_ver(), *_FLAGS),
        *(flag for flag in tf.sysconfig.get_compile_flags() if flag.startswith("-D")),
    ]
    sources = _compiler.op_sources(_ROOT)
    if _ROOT != _IN_WHEEL:
        nvcc = _compiler.find_nvcc()
        facts += [*_compiler.CXX_FLAGS, *(_compiler.nvcc_flags() if nvcc else [])]
        sources += _compiler.core_sources(_ROOT, nvcc)
    files = _compiler.with_headers(_ROOT, sources) + _compiler.archives(_IN_WHEEL)
    return f"libtf_unique-{tf.__version__}-{_compiler.digest(facts, files)}.so"


def _build(target: Path) -> None:
    cxx = _compiler.cxx()
    work, cache = target.parents[0], target.parents[1]
    print(
        f"tf_unique: compiling the ops for TensorFlow {tf.__version__}, once, "
        f"into {cache}",
        file=sys.stderr,
        flush=True,
    )
    if _ROOT == _IN_WHEEL:
        archives = _compiler.archives(_IN_WHEEL)
    else:
        archives = _compiler.build_core(_ROOT, cache / "objects", work)
    # One file, because nearly all the time goes into TensorFlow's headers.
    whole = work / "ops.cc"
    names = [source.relative_to(_ROOT) for source in _compiler.op_sources(_ROOT)]
    whole.write_text("".join(f'#include "{name}"\n' for name in names))
    inputs = [*tf.sysconfig.get_compile_flags(), "-I", _ROOT, whole]
    # CUDA's runtime comes first: TensorFlow exports an older one.
    libraries = [*archives, *tf.sysconfig.get_link_flags(), "-ldl", "-lrt", "-pthread"]
    try:
        _compiler.run([*cxx, *_FLAGS, *inputs, *libraries, "-o", target])
    except BuildError as error:
        raise BuildError(
            f"{error}\ntf_unique could not compile its ops for TensorFlow "
            f"{tf.__version__}. It needs g++ with C++17; CXX names another compiler."
        ) from None
