load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "formulas",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//ir",
        "//ir/semantics",
        "//support",
    ],
)
