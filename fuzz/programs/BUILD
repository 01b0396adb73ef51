load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "program",
    srcs = ["program.cc"],
    hdrs = ["program.h"],
    deps = [
        "//ir",
        "//ir/source",
        "//ir/spirv:binary",
        "//support",
    ],
)

lockstep_library(
    name = "glsl",
    srcs = glob(
        ["glsl/*"],
        exclude = ["glsl/generate.h"],
    ),
    hdrs = ["glsl/generate.h"],
    deps = [
        ":program",
        "//ir",
        "//support",
    ],
)

lockstep_library(
    name = "assembly",
    srcs = glob(["assembly/*.cc"]),
    hdrs = glob(["assembly/*.h"]),
    deps = [
        ":program",
        "//ir",
        "//ir/spirv:binary",
        "//support",
    ],
)
