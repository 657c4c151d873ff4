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
from checkout import OBJECTS, ROOT, core, cuda, ninja, tools

from _tf_unique_build import op_library

SOURCES = ROOT / "tests/stand_in"
OUT = ROOT / "build/stand_in"
_DEFAULT_ARCHITECTURE = 90


def ptx_compiler(nvcc: str) -> ninja.Compiler:
    """The interpreter reads the program's PTX, so that is all that it gets."""
    is_chosen = os.environ.get("TF_UNIQUE_CUDA_ARCHS")
    level = cuda.architectures(nvcc)[-1] if is_chosen else _DEFAULT_ARCHITECTURE
    target = f"-gencode=arch=compute_{level},code=compute_{level}"
    return cuda.compiler(nvcc, [target, "-Xfatbin=-compress=false"])


def build_all() -> None:
    nvcc = native.require_nvcc()
    ptx = ptx_compiler(nvcc)
    cxx = native.test_compiler(
        "-O3",
        "-fvisibility=default",
        "-fno-semantic-interposition",
        f"-isystem{cuda.include_folder(nvcc)}",
    )
    build = ninja.Build(ROOT, OBJECTS, OUT)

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

    release = core.release_compiler()
    host_code = build.compile(release, core.sources(ROOT, "CORE", "WITH_CUDA"))
    kernels = [*build.compile(ptx, core.sources(ROOT, "CUDA")), *host_code]
    runtime = shared(
        "libstand_in.so", *compiled("runtime.cc", "device_memory.cc", "ptx/*.cc")
    )
    driver = compiled("driver.cc")
    shared("libnvidia-ml.so.1", *driver)
    shared("libcuda.so.1", *driver)

    suite = native.add_suite(build)
    program("interpreter_test", *compiled("interpreter_test.cu", compiler=ptx), runtime)
    program("compatibility_test", *compiled("compatibility_test.cc"), *host_code)
    program("cuda_test", *suite, *compiled("native_device.cc"), *kernels, runtime)
    program("gpu_sweep", *native.add_gpu_sweep(build, cxx), *kernels, runtime)

    def with_tensorflow(library: op_library.Library, *flags: str) -> ninja.Compiler:
        return ninja.Compiler.of(
            tools.cxx(), [*op_library.compile_flags(library), *flags]
        )

    visible = with_tensorflow(op_library.XLA, "-O0", "-fvisibility=default")
    device = compiled("tensorflow_device.cc", compiler=visible)
    shared("libdevice.so", *device, runtime, *op_library.link_flags(op_library.OPS))
    bridge = compiled("xla_bridge.cc", compiler=visible)
    shared("libxla_bridge.so", *bridge, runtime, *op_library.link_flags(op_library.XLA))

    cpu = build.compile(release, core.sources(ROOT, "CPU"))
    libraries = []
    for library in (op_library.OPS, op_library.XLA):
        source, text = (
            OUT / f"{library.name}.cc",
            op_library.as_one_source(ROOT, library),
        )
        if not source.exists() or source.read_text() != text:
            OUT.mkdir(parents=True, exist_ok=True)
            source.write_text(text)
        objects = [*build.compile(with_tensorflow(library), [source]), *kernels, *cpu]
        links: tools.Command = [runtime, *op_library.link_flags(library)]
        libraries.append(shared(f"{library.name}.so", *objects, *links))
    build.run()

    # The package loads the libraries that lie beside it.
    shutil.rmtree(OUT / "site", ignore_errors=True)
    for package in ("tf_unique", "_tf_unique_build"):
        shutil.copytree(ROOT / package, OUT / "site" / package)
    for file in libraries:
        shutil.copy(file, OUT / "site/tf_unique")


def main() -> None:
    build_all()
    os.environ.update(
        TF_UNIQUE_STAND_IN=str(OUT),
        LD_LIBRARY_PATH=str(OUT),
        PYTHONPATH=os.pathsep.join(
            [str(OUT / "site"), str(SOURCES), str(ROOT / "tests/support")]
        ),
        TF_PLUGGABLE_DEVICE_LIBRARY_PATH=str(OUT / "libdevice.so"),
    )
    os.execvp(sys.argv[1], sys.argv[1:])


if __name__ == "__main__":
    main()
