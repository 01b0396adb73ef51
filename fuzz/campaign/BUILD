load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "campaign",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//fuzz:cases",
        "//fuzz/compiler",
        "//fuzz/generator",
        "//fuzz/generator:propose",
        "//fuzz/oracles",
        "//fuzz/reduce",
        "//fuzz/report",
        "//fuzz/targets:worker",
        "//ir/interp/compare",
        "//ir/spirv:import",
        "//passes",
        "//support",
        "//support:files",
        "//support:process",
    ],
)
