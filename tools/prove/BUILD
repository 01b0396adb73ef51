load("//tools/bazel:cc.bzl", "lockstep_library")

lockstep_library(
    name = "prove",
    srcs = ["prove.cc"],
    hdrs = ["prove.h"],
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//ir/text",
        "//ir/validate",
        "//passes/rules",
        "//smt",
    ],
)
