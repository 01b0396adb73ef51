load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "reduce",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//fuzz:cases",
        "//fuzz/generator",
        "//fuzz/programs:assembly",
        "//fuzz/programs:glsl",
        "//fuzz/programs:program",
        "//ir",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/spirv:import",
        "//ir/validate",
        "//passes",
        "//smt",
        "//support",
    ],
)
