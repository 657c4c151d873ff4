load("@configured//:settings.bzl", "NVCC", "PYTHON")
load("//tools/bazel:cuda.bzl", "cuda_object")

COPTS = [
    "-O3",
    "-fvisibility=hidden",
]

CORE_HEADERS = glob(["kernels/core/*.h"])

GPU_HEADERS = glob([
    "kernels/gpu/*.h",
    "kernels/gpu/*.cuh",
])

cc_library(
    name = "core",
    srcs = glob(["kernels/core/*.cc"]),
    hdrs = CORE_HEADERS,
    copts = COPTS,
)

cc_library(
    name = "cpu",
    srcs = glob(["kernels/cpu/*.cc"]),
    hdrs = glob(["kernels/cpu/*.h"]),
    copts = COPTS,
    deps = [":core"],
)

cuda_object(
    name = "cuda_kernels",
    headers = CORE_HEADERS + GPU_HEADERS,
    source = "kernels/gpu/unique.cu",
) if NVCC else None

cc_library(
    name = "gpu",
    srcs = [":cuda_kernels" if NVCC else "kernels/gpu/no_cuda.cc"],
    hdrs = GPU_HEADERS,
    copts = COPTS,
    linkstatic = True,
    deps = [
        ":core",
        "@configured//:cuda_runtime",
    ],
)

# The package loads this file when it lies beside it.
cc_binary(
    name = "tf_unique/libtf_unique.so",
    srcs = glob(["kernels/ops/*"]),
    copts = [
        "-fvisibility=hidden",
        "-w",
    ],
    linkopts = ["-Wl,--exclude-libs,ALL"],
    linkshared = True,
    # CUDA's runtime comes first: TensorFlow exports an older one.
    deps = [
        ":cpu",
        ":gpu",
        "@configured//:tensorflow",
    ],
)

filegroup(
    name = "package",
    srcs = glob(["tf_unique/*.py"]) + [":tf_unique/libtf_unique.so"],
    visibility = ["//visibility:public"],
)

TEST_HEADERS = glob(["tests/native/*.h"])

cc_library(
    name = "native_suite",
    testonly = True,
    srcs = [
        "tests/native/cases.cc",
        "tests/native/device.cc",
        "tests/native/reference.cc",
        "tests/native/unique_test.cc",
    ],
    hdrs = TEST_HEADERS,
    linkstatic = True,
    deps = [
        ":cpu",
        ":gpu",
    ],
)

cc_test(
    name = "host_test",
    srcs = ["tests/native/host_devices.cc"],
    args = ["10"],
    linkstatic = True,
    deps = [":native_suite"],
)

cuda_object(
    name = "cuda_device",
    headers = CORE_HEADERS + GPU_HEADERS + TEST_HEADERS + ["kernels/cpu/tuning.h"],
    source = "tests/native/cuda_device.cu",
) if NVCC else None

# A program and not a test, because it fails without a GPU.
cc_binary(
    name = "cuda_test",
    testonly = True,
    srcs = [":cuda_device"],
    deps = [":native_suite"],
) if NVCC else None

# `./run test` adds the tests of installing and deploying.
PYTHON_TESTS = [
    "tests/test_against_builtins.py",
    "tests/test_errors.py",
    "tests/test_raw_ops.py",
    "tests/test_shapes.py",
    "tests/test_worked_cases.py",
]

sh_test(
    name = "python_test",
    size = "large",
    srcs = ["//tools/bazel:pytest.sh"],
    args = ["'%s'" % PYTHON] + PYTHON_TESTS,
    data = glob(["tests/*.py"]) + [
        "pyproject.toml",
        ":package",
    ],
)
