load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

lockstep_library(
    name = "image",
    srcs = ["image.cc"],
    hdrs = ["image.h"],
    deps = [
        "//ir/interp/machine",
        "//support",
        "//support:files",
        "@lockstep_toolchain//:stb",
    ],
)
