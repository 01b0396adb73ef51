load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "generator",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//ir",
        "//ir/analysis:cfg",
        "//ir/builtins",
        "//ir/validate",
        "//passes/rules",
    ],
)
