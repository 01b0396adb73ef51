load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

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
        "//ir/support:files",
        "//ir/text",
    ],
)

lockstep_library(
    name = "compiler",
    srcs = ["compiler.cc"],
    hdrs = ["compiler.h"],
    deps = [
        "//ir/spirv:binary",
        "//ir/support:files",
        "//ir/support:process",
    ],
)
