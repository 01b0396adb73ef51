load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_library")
load("//tools/bazel:fuzz.bzl", "lockstep_afl_mutator", "lockstep_fuzz_target")

package(default_visibility = ["//visibility:public"])

# The harness is not instrumented: its own coverage says nothing about the code under test.
HARNESS = ["-sanitize"]

lockstep_library(
    name = "cases",
    srcs = [
        "case.cc",
        "propose.cc",
        "settings.cc",
    ],
    hdrs = [
        "case.h",
        "propose.h",
        "settings.h",
    ],
    features = HARNESS,
    deps = [
        "//fuzz/generator",
        "//ir/spirv:export",
        "//ir/text",
        "//passes",
    ],
)

lockstep_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    features = HARNESS,
    deps = ["//ir/support"],
)

lockstep_library(
    name = "oracles",
    srcs = [
        "oracles.cc",
        "tally.cc",
        "worker.cc",
    ],
    hdrs = [
        "oracles.h",
        "tally.h",
        "worker.h",
    ],
    features = HARNESS,
    deps = [
        ":cases",
        ":process",
        "//ir/interp",
        "//ir/spirv:import",
        "//ir/support:files",
        "//ir/validate",
        "//smt",
    ],
)

lockstep_library(
    name = "fuzz",
    srcs = [
        "campaign.cc",
        "engine.cc",
        "finding.cc",
        "reduce.cc",
    ],
    hdrs = [
        "campaign.h",
        "engine.h",
        "finding.h",
        "reduce.h",
    ],
    deps = [":oracles"],
)

lockstep_library(
    name = "mutator",
    srcs = ["mutator_entry.cc"],
    features = HARNESS,
    deps = [":cases"],
    alwayslink = True,
)

# LLVMFuzzerTestOneInput, with its mutator.
lockstep_library(
    name = "entry",
    srcs = ["entry.cc"],
    deps = [
        ":mutator",
        ":oracles",
    ],
    alwayslink = True,
)

lockstep_fuzz_target(
    name = "target",
    visibility = ["//visibility:public"],
    deps = [":entry"],
)

lockstep_afl_mutator(
    name = "mutator.so",
    deps = [":mutator"],
)

# What `lockstep fuzz` starts.
filegroup(
    name = "engines",
    srcs = [
        ":mutator.so",
        ":target",
    ],
)

lockstep_binary(
    name = "replay",
    srcs = ["replay_main.cc"],
    deps = [":oracles"],
)
