load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "driver",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-ldl"],
    deps = [
        "//fuzz/programs:assembly",
        "//fuzz/programs:program",
        "//ir",
        "//ir/interp/machine",
        "//ir/spirv:vocabulary",
        "//support",
        "//support:process",
    ],
)
