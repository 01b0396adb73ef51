load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

lockstep_library(
    name = "step",
    srcs = ["step.cc"],
    hdrs = ["step.h"],
    deps = [
        "//ir",
        "//ir/nir:import",
        "//ir/nir:text",
        "//smt",
        "//support",
    ],
)
