load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "file_test",
    srcs = ["file_test.cc"],
    hdrs = ["file_test.h"],
    deps = [
        "//ir",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//smt",
        "//support",
        "//support:files",
    ],
)

# Holds main(), for all_passes(). Link a pass of your own beside it.
lockstep_library(
    name = "main",
    srcs = ["main.cc"],
    deps = [
        ":file_test",
        "//passes",
    ],
)

lockstep_binary(
    name = "filetest",
    deps = [":main"],
)
