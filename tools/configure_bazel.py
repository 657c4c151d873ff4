"""Writes .configured.bazelrc. Run it through configure.sh."""

from __future__ import annotations

import shlex
import sys

from checkout import ROOT, cuda

try:
    import tensorflow as tf
except ImportError:
    sys.exit(f"{sys.executable} has no TensorFlow. Set PYTHON to one that does.")


def main() -> None:
    nvcc = cuda.find_nvcc()
    defines = [
        flag[2:] for flag in tf.sysconfig.get_compile_flags() if flag[:2] == "-D"
    ]
    settings = {
        "PYTHON": sys.executable,
        "TF_INCLUDE": tf.sysconfig.get_include(),
        "TF_LIBRARY": f"{tf.sysconfig.get_lib()}/libtensorflow_framework.so.2",
        "TF_DEFINES": " ".join(defines),
        "TF_VERSION": tf.__version__,
    }
    if nvcc:
        command = cuda.compiler(nvcc, cuda.architecture_flags(nvcc)).command
        settings["NVCC"] = shlex.join(map(str, command))
        settings["CUDA_RUNTIME"] = cuda.runtime(nvcc)
        settings["CUDA_INCLUDE"] = cuda.include_folder(nvcc)
    (ROOT / ".configured.bazelrc").write_text(
        "".join(
            f"common {shlex.quote(f'--repo_env=TF_UNIQUE_{name}={value}')}\n"
            for name, value in settings.items()
        )
    )
    print(f"Configured for TensorFlow {tf.__version__}, with {nvcc or 'no CUDA'}.")


if __name__ == "__main__":
    main()
