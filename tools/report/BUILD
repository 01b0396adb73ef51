load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

lockstep_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = ["@lockstep_toolchain//:json"],
)
