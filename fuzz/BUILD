load("//tools/bazel:cc.bzl", "lockstep_library")
load("//tools/bazel:fuzz.bzl", "REFEREES", "lockstep_afl_mutator", "lockstep_fuzz_target")

package(default_visibility = ["//visibility:public"])

# The input of a fuzzer, and what it is asked to test: what all the packages below share.
lockstep_library(
    name = "cases",
    srcs = [
        "case.cc",
        "settings.cc",
    ],
    hdrs = [
        "case.h",
        "settings.h",
    ],
    visibility = ["//tools/bazel/layers:above_smt"],
    deps = [
        "//fuzz/compiler",
        "//fuzz/programs:program",
        "//ir",
        "//ir/spirv:binary",
        "//ir/spirv:export",
        "//ir/text",
        "//passes",
        "//support",
        "//support:process",
    ],
)

# For the modes that test passes.
lockstep_fuzz_target(
    name = "target",
    plain_packages = REFEREES,
    deps = ["//fuzz/targets:entry"],
)

# For the other modes, with all code instrumented.
lockstep_fuzz_target(
    name = "whole",
    deps = ["//fuzz/targets:entry"],
)

lockstep_afl_mutator(
    name = "mutator.so",
    deps = ["//fuzz/targets:mutator"],
)

# What `lockstep fuzz` starts, unless it is given another mode.
filegroup(
    name = "engines",
    srcs = [
        ":mutator.so",
        ":target",
    ],
)
