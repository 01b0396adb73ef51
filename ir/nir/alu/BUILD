load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "alu",
    srcs = ["alu.cc"],
    hdrs = ["alu.h"],
    textual_hdrs = ["opcodes.formulas"],
    deps = [
        "//ir",
        "//ir/formulas",
        "//support",
    ],
)
