workspace(name = "tf_unique")

load("//tools/bazel:configured.bzl", "configured")

configured(name = "configured")

# Bazel's own files load these, and would download them. The project needs only
# the rules that are built in.
[
    local_repository(
        name = name,
        path = "tools/bazel/native_rules",
    )
    for name in [
        "bazel_skylib",
        "rules_cc",
        "rules_java",
        "rules_python",
    ]
]
