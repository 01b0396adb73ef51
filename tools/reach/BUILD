load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_library")

lockstep_library(
    name = "table",
    srcs = [
        "specimens.cc",
        "specimens.h",
        "table.cc",
    ],
    hdrs = ["table.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//fuzz/generator",
        "//ir",
        "//ir/validate",
        "//support",
    ],
)

lockstep_binary(
    name = "reach",
    srcs = ["main.cc"],
    deps = [
        ":table",
        "//fuzz/generator",
        "//ir/text",
    ],
)
