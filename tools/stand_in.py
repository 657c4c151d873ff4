"""Builds the stand-ins for a GPU (tests/stand_in), and runs a command on them.

It needs nvcc, and a Python with tensorflow-cpu: the stock kernels of TensorFlow's
CUDA build would try real launches.
"""

from __future__ import annotations

import os
import shutil
import sys
from pathlib import Path

import native
import tensorflow as tf
from checkout import ROOT, core, cuda, ninja, tools

from tf_unique._build import op_library

SOURCES = ROOT / "tests/stand_in"
OUT = ROOT / "build/stand_in"
_DEFAULT_ARCHITECTURE = 90


def ptx_compiler(nvcc: str) -> ninja.Compiler:
    """The interpreter reads the program's PTX, so that is all that it gets."""
    is_chosen = os.environ.get("TF_UNIQUE_CUDA_ARCHS")
    card = cuda.architectures(nvcc)[-1] if is_chosen else _DEFAULT_ARCHITECTURE
    target = f"-gencode=arch=compute_{card},code=compute_{card}"
    return cuda.compiler(nvcc, [target, "-Xfatbin=-compress=false"])


def build_all() -> None:
    nvcc = native.require_nvcc()
    ptx = ptx_compiler(nvcc)
    cxx = native.checked_compiler(
        "-fvisibility=default",
        "-fno-semantic-interposition",
        f"-isystem{cuda.include_folder(nvcc)}",
    )
    with_tensorflow = ninja.Compiler.of(
        tools.cxx(), [*op_library.FLAGS, *tf.sysconfig.get_compile_flags()]
    )
    build = ninja.Build(ROOT, OUT)

    def compiled(*patterns: str, compiler: ninja.Compiler = cxx) -> list[Path]:
        sources = [
            file for pattern in patterns for file in sorted(SOURCES.glob(pattern))
        ]
        return build.compile(compiler, sources)

    def shared(name: str, *inputs: str | Path) -> Path:
        return build.link(
            name, [*cxx.command, "-shared", f"-Wl,-soname,{name}"], inputs
        )

    def program(name: str, *inputs: str | Path) -> None:
        build.link(name, cxx.command, [*inputs, "-ldl", "-pthread"])

    host_code = build.compile(cxx, core.sources(ROOT, "CORE", "WITH_CUDA"))
    kernels = [*build.compile(ptx, core.sources(ROOT, "CUDA")), *host_code]
    runtime = shared(
        "libstand_in.so", *compiled("runtime.cc", "device_memory.cc", "ptx/*.cc")
    )
    shared("libnvidia-ml.so.1", *compiled("nvml.cc"))

    suite = native.build_suite()
    program("interpreter_test", *compiled("interpreter_test.cu", compiler=ptx), runtime)
    program("cards_test", *compiled("cards_test.cc"), *host_code)
    program("kernels_test", *suite, *compiled("native_device.cc"), *kernels, runtime)

    links = [runtime, *tf.sysconfig.get_link_flags()]
    visible = with_tensorflow._replace(
        command=[*with_tensorflow.command, "-fvisibility=default"]
    )
    shared("libdevice.so", *compiled("tensorflow_device.cc", compiler=visible), *links)
    ops, text = OUT / "ops.cc", op_library.as_one_source(ROOT)
    if not ops.exists() or ops.read_text() != text:
        OUT.mkdir(parents=True, exist_ok=True)
        ops.write_text(text)
    # The CPU's kernels only serve as a second opinion here, so they compile quickly.
    cpu = build.compile(native.checked_compiler("-O1"), core.sources(ROOT, "CPU"))
    library = shared(
        "libtf_unique.so",
        *build.compile(with_tensorflow, [ops]),
        *kernels,
        *cpu,
        *links,
    )
    build.run()

    # The package loads a library that lies beside it.
    package = OUT / "site/tf_unique"
    shutil.rmtree(package, ignore_errors=True)
    shutil.copytree(ROOT / "tf_unique", package)
    shutil.copy(library, package)


def main() -> None:
    try:
        build_all()
    except tools.BuildError as error:
        sys.exit(str(error))
    os.environ.update(
        TF_UNIQUE_STAND_IN=str(OUT),
        LD_LIBRARY_PATH=str(OUT),
        PYTHONPATH=os.pathsep.join([str(OUT / "site"), str(SOURCES)]),
        TF_PLUGGABLE_DEVICE_LIBRARY_PATH=str(OUT / "libdevice.so"),
    )
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
