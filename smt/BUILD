load("//tools/bazel:cc.bzl", "lockstep_library")

lockstep_library(
    name = "smt",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//fuzz:__subpackages__",
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = ["//smt/refine"],
)
