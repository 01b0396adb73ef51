load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "passes",
    srcs = glob(
        ["*.cc"],
        exclude = ["statistics.cc"],
    ),
    hdrs = glob(["*.h"]),
    textual_hdrs = ["passes.def"],
    deps = ["//ir"],
)
