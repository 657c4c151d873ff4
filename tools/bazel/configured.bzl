"""A repository with the TensorFlow and CUDA that ./configure.sh found."""

_BUILD = """
package(default_visibility = ["//visibility:public"])

cc_library(
    name = "tensorflow",
    srcs = ["libtensorflow_framework.so.2"],
    hdrs = glob(["include/**"]),
    defines = {defines},
    includes = ["include"],
)

cc_library(
    name = "cuda_runtime",
    srcs = glob(["libcudart_static.a"], allow_empty = True),
    linkopts = ["-ldl", "-lrt"],
)

cc_library(
    name = "cuda_headers",
    hdrs = glob(["cuda/*.h", "cuda/crt/*.h"], allow_empty = True),
    includes = ["cuda"],
)
"""

def _configured(repository):
    def setting(name):
        return repository.getenv("TF_UNIQUE_" + name, "")

    if not setting("TF_VERSION"):
        fail("Run ./configure.sh first.")
    repository.symlink(setting("TF_INCLUDE"), "include")
    repository.symlink(setting("TF_LIBRARY"), "libtensorflow_framework.so.2")
    if setting("NVCC"):
        repository.symlink(setting("CUDA_RUNTIME"), "libcudart_static.a")
        repository.symlink(setting("CUDA_INCLUDE"), "cuda")
    repository.file("BUILD", _BUILD.format(defines = setting("TF_DEFINES").split(" ")))
    repository.file("settings.bzl", "NVCC = %r\nPYTHON = %r\n" % (setting("NVCC"), setting("PYTHON")))

configured = repository_rule(_configured, local = True)
