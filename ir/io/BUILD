load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "io",
    srcs = ["io.cc"],
    hdrs = ["io.h"],
    deps = [
        "//ir",
        "//ir/spirv:binary",
        "//ir/spirv:export",
        "//ir/spirv:glsl",
        "//ir/spirv:import",
        "//ir/text",
        "//support",
        "//support:files",
    ],
)
