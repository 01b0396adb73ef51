load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

# Not instrumented: its own coverage says nothing about the code under test.
lockstep_library(
    name = "generator",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    features = ["-sanitize"],
    deps = [
        "//ir",
        "//ir/analysis:cfg",
        "//ir/builtins",
        "//ir/validate",
        "//passes/rules",
    ],
)
