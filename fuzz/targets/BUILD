load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "worker",
    srcs = ["worker.cc"],
    hdrs = ["worker.h"],
    visibility = ["//tools/bazel/layers:above_smt"],
    deps = [
        "//fuzz/oracles",
        "//support",
        "//support:files",
    ],
)

lockstep_library(
    name = "mutator",
    srcs = ["mutator_entry.cc"],
    deps = [
        "//fuzz/generator:propose",
        "//fuzz/oracles:watching",
    ],
    alwayslink = True,
)

# LLVMFuzzerTestOneInput, with its mutator.
lockstep_library(
    name = "entry",
    srcs = ["entry.cc"],
    deps = [
        ":mutator",
        ":worker",
        "//fuzz/oracles:watching",
    ],
    alwayslink = True,
)

lockstep_binary(
    name = "replay",
    srcs = ["replay_main.cc"],
    deps = [
        "//fuzz/oracles",
        "//support",
        "//support:files",
    ],
)
