"""The source files, as glob patterns. Bazel and the wheel's build both read this."""

HEADERS = [
    "kernels/**/*.h",
    "kernels/**/*.cuh",
]

CORE = ["kernels/core/**/*.cc"]

CPU = ["kernels/cpu/**/*.cc"]

# For nvcc.
CUDA = ["kernels/gpu/unique.cu"]

WITH_CUDA = ["kernels/gpu/compatibility.cc"]

WITHOUT_CUDA = ["kernels/gpu/no_cuda.cc"]

# Compiled against the installed TensorFlow.
OPS = [
    "kernels/ops/*.cc",
    "kernels/ops/datasets/*.cc",
    "kernels/ops/vocabulary/*.cc",
]

# The second library, which accelerate_xla() loads.
XLA_OPS = [
    "kernels/ops/xla/*.cc",
    "kernels/ops/checks.cc",
    "kernels/ops/definitions.cc",
    "kernels/ops/plan.cc",
    "kernels/ops/strings.cc",
]
