load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

lockstep_library(
    name = "device",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//fuzz/driver",
        "//ir",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/spirv:export",
        "//ir/spirv:vocabulary",
        "//support",
        "//support:process",
    ],
)
