load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "report",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//fuzz/driver",
        "//fuzz/programs:assembly",
        "//fuzz/programs:program",
        "//ir",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/spirv:binary",
        "//support",
    ],
)
