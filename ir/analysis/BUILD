load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "cfg",
    srcs = ["cfg.cc"],
    hdrs = ["cfg.h"],
    deps = ["//ir"],
)
