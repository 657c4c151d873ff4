load("@configured//:settings.bzl", "NVCC", "PYTHON")
load("//:kernels/sources.bzl", "CORE", "CPU", "CUDA", "HEADERS", "OPS", "WITHOUT_CUDA", "WITH_CUDA")
load("//tools/bazel:cuda.bzl", "cuda_object")

cuda_object(
    name = "cuda_kernels",
    headers = glob(HEADERS),
    source = glob(CUDA)[0],
) if NVCC else None

# Everything below the op layer.
cc_library(
    name = "kernels",
    srcs = glob(CORE + CPU + (WITH_CUDA if NVCC else WITHOUT_CUDA)) + ([":cuda_kernels"] if NVCC else []),
    hdrs = glob(HEADERS),
    copts = [
        "-O3",
        "-fno-math-errno",
        "-fvisibility=hidden",
    ],
    linkstatic = True,
    deps = ["@configured//:cuda_runtime"],
)

# One file compiles fastest: TensorFlow's headers take most of the time.
genrule(
    name = "ops_as_one_source",
    srcs = glob(OPS),
    outs = ["ops.cc"],
    cmd = "printf '#include \"%s\"\\n' $(SRCS) >$@",
)

# Any program that depends on this has the ops, as TensorFlow Serving's rebuild
# needs. Nothing calls them by name, so the linker would otherwise drop them.
cc_library(
    name = "ops",
    srcs = ["ops.cc"],
    copts = [
        "-DABSL_MAX_VLOG_VERBOSITY=0",  # See FLAGS in op_library.py.
        "-fvisibility=hidden",
        "-w",
    ],
    linkstatic = True,
    textual_hdrs = glob(OPS),
    visibility = ["//visibility:public"],
    # CUDA's runtime comes first: TensorFlow exports another.
    deps = [
        ":kernels",
        "@configured//:tensorflow",
    ],
    alwayslink = True,
)

# The package loads this file when it lies beside it.
cc_binary(
    name = "tf_unique/libtf_unique.so",
    linkopts = ["-Wl,--exclude-libs,libcudart_static.a"],
    linkshared = True,
    deps = [":ops"],
)

cc_test(
    name = "linked_ops_test",
    srcs = ["tests/native/linked_ops_test.cc"],
    copts = ["-w"],
    linkstatic = True,
    deps = [":ops"],
)

filegroup(
    name = "package",
    srcs = glob([
        "_tf_unique_build/*.py",
        "tf_unique/**/*.py",
    ]) + [":tf_unique/libtf_unique.so"],
    visibility = ["//visibility:public"],
)

cc_library(
    name = "native_suite",
    testonly = True,
    srcs = [
        "tests/native/cases.cc",
        "tests/native/device.cc",
        "tests/native/member_cases.cc",
        "tests/native/reference.cc",
        "tests/native/unique_test.cc",
    ],
    hdrs = glob(["tests/native/*.h"]),
    linkstatic = True,
    deps = [":kernels"],
)

cc_test(
    name = "host_test",
    srcs = [
        "tests/native/embedding_checks.cc",
        "tests/native/host_devices.cc",
        "tests/native/record_checks.cc",
        "tests/native/vocabulary_checks.cc",
    ],
    args = ["10"],
    linkstatic = True,
    deps = [":native_suite"],
)

# A program and not a test, because it fails without a GPU.
cc_binary(
    name = "cuda_test",
    testonly = True,
    srcs = ["tests/native/cuda_device.cc"],
    deps = [
        ":native_suite",
        "@configured//:cuda_headers",
    ],
) if NVCC else None

# `./run test` adds the tests of installing and deploying.
PYTHON_TESTS = [
    "tests/api/test_against_builtins.py",
    "tests/api/test_errors.py",
    "tests/api/test_raw_ops.py",
    "tests/api/test_shapes.py",
    "tests/api/test_worked_cases.py",
]

sh_test(
    name = "python_test",
    size = "large",
    srcs = ["//tools/bazel:pytest.sh"],
    args = ["'%s'" % PYTHON] + PYTHON_TESTS,
    data = glob([
        "tests/*.py",
        "tests/api/*.py",
        "tests/support/*.py",
    ]) + [
        "pyproject.toml",
        ":package",
    ],
)
