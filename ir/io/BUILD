load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "io",
    hdrs = ["io.h"],
    deps = ["//ir"],
)
