"""Builds the op libraries for the installed TensorFlow.

A library built for one minor version of TensorFlow does not load in the next.
A release holds one for each TensorFlow that it was tested with. For the others, every
wheel holds the compiled core and the source of the thin op layer.
"""

from __future__ import annotations

import functools
import os
import platform
import sys
import warnings
from pathlib import Path
from typing import NamedTuple

import tensorflow as tf

from _tf_unique_build import cache, core, cuda, tools
from _tf_unique_build.tools import BuildError

OLDEST_TENSORFLOW = (2, 16)
NEWEST_TESTED_TENSORFLOW = (2, 22)

_PACKAGE = Path(__file__).parents[1] / "tf_unique"
_IN_WHEEL = _PACKAGE / "_native"
_ROOT = _IN_WHEEL if _IN_WHEEL.exists() else _PACKAGE.parent

FLAGS = (
    *("-std=c++17", "-O1", "-DNDEBUG", "-w", "-pipe"),
    *("-fPIC", "-shared", "-fvisibility=hidden", "-Wl,--exclude-libs,ALL"),
    # dataset.h logs through a template that GCC names otherwise than TensorFlow 2.20.
    "-DABSL_MAX_VLOG_VERBOSITY=0",
)
_LOAD = "import sys, tensorflow as tf; tf.load_op_library(sys.argv[1])"


class Library(NamedTuple):
    name: str
    sources: str  # A list of kernels/sources.bzl.
    description: str
    more_includes: tuple[str, ...] = ()  # Within TensorFlow's.
    more_links: tuple[str, ...] = ()


OPS = Library("libtf_unique", "OPS", "the ops")
# It is apart because XLA's headers are slow to compile.
XLA = Library(
    "libtf_unique_xla",
    "XLA_OPS",
    "the XLA kernels",
    ("external/highwayhash", "external/farmhash_archive/src"),
    ("-l:libtensorflow_cc.so.2",),
)


def find(library: Library) -> Path | None:
    """Returns the file if it needs no compiling."""
    check_version(tf.__version__)
    for ready_made in (
        _PACKAGE / f"{library.name}.so",
        _IN_WHEEL / ready_made_name(library),
    ):
        if ready_made.exists():
            return ready_made
    if not (_ROOT / core.SOURCE_LISTS).exists():
        raise BuildError(
            f"This package has no {library.name}.so, and no source for it."
        )
    return cache.find(library_name(library))


def find_or_build(library: Library = OPS) -> Path:
    return find(library) or cache.add(
        library_name(library), functools.partial(_build, library)
    )


def check_version(version: str) -> None:
    """Refuses a TensorFlow that is too old, and warns of an untested one."""
    minor = tuple(int(number) for number in version.split(".")[:2])
    tested = "{}.{} to {}.{}".format(*OLDEST_TENSORFLOW, *NEWEST_TESTED_TENSORFLOW)
    message = f"tf_unique supports TensorFlow {tested}, and this is {version}."
    if minor < OLDEST_TENSORFLOW:
        raise BuildError(f"{message} Run `pip install --upgrade tensorflow`.")
    if minor > NEWEST_TESTED_TENSORFLOW:
        warnings.warn(f"{message} Its ops may fail to compile.", stacklevel=2)


def _tensorflow_build() -> list[str]:
    return [
        *(tf.__version__, tf.version.GIT_VERSION, tf.version.COMPILER_VERSION),
        *(str(tf.test.is_built_with_cuda()), platform.machine()),
        *(flag for flag in tf.sysconfig.get_compile_flags() if flag.startswith("-D")),
    ]


def ready_made_name(library: Library) -> str:
    """Differs for any other build of TensorFlow, even one of the same version."""
    framework = Path(tf.sysconfig.get_lib(), "libtensorflow_framework.so.2")
    size = framework.stat().st_size if framework.exists() else 0
    build = tools.digest([*_tensorflow_build(), str(size)])
    return f"{library.name}-{tf.__version__}-{build}.so"


def library_name(library: Library = OPS) -> str:
    """Changes with anything that would change the library."""
    facts = [*_tensorflow_build(), *platform.libc_ver(), *FLAGS]
    files = core.sources(_ROOT, library.sources, "HEADERS") + core.archives(_IN_WHEEL)
    if _ROOT != _IN_WHEEL:
        nvcc = cuda.find_nvcc()
        facts += [
            *core.CXX_FLAGS,
            *([nvcc, *cuda.architecture_flags(nvcc)] if nvcc else []),
        ]
        files += core.sources(_ROOT, "CORE", "CPU", "CUDA", "WITH_CUDA", "WITHOUT_CUDA")
    return f"{library.name}-{tf.__version__}-{tools.digest(facts, files)}.so"


def as_one_source(root: Path, library: Library) -> str:
    """One file compiles fastest: TensorFlow's headers take most of the time."""
    names = [source.relative_to(root) for source in core.sources(root, library.sources)]
    return "".join(f'#include "{name}"\n' for name in names)


def compile_flags(library: Library) -> list[str]:
    includes = [f"-I{tf.sysconfig.get_include()}/{i}" for i in library.more_includes]
    return [*FLAGS, *tf.sysconfig.get_compile_flags(), *includes]


def link_flags(library: Library) -> list[str]:
    system = ["-ldl", "-lrt", "-pthread"]
    return [*tf.sysconfig.get_link_flags(), *library.more_links, *system]


def _build(library: Library, target: Path) -> None:
    cxx = tools.cxx()
    work, folder = target.parents[0], target.parents[1]
    print(
        f"tf_unique: compiling {library.description} for TensorFlow "
        f"{tf.__version__}, once, into {folder.resolve()}",
        file=sys.stderr,
        flush=True,
    )
    if _ROOT == _IN_WHEEL:
        archives = core.archives(_IN_WHEEL)
    else:
        objects = f"objects-{platform.node()}-{os.geteuid()}"  # A cache may be shared.
        archives = core.build_release(_ROOT, folder / objects, work)
    whole = work / "ops.cc"
    whole.write_text(as_one_source(_ROOT, library))
    # CUDA's runtime comes first: TensorFlow exports another.
    inputs: tools.Command = ["-I", _ROOT, whole, *archives, *link_flags(library)]
    try:
        tools.run([*cxx, *compile_flags(library), *inputs, "-o", target], work)
    except BuildError as error:
        raise BuildError(
            f"{error}\ntf_unique could not compile {library.description} for "
            f"TensorFlow {tf.__version__}. It needs g++ with C++17, or another "
            "compiler named in CXX."
        ) from None
    if library is XLA:  # Each import loads it, so it must not be able to end one.
        tools.run([sys.executable, "-c", _LOAD, target], work)
