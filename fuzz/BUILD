load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_library")
load("//tools/bazel:fuzz.bzl", "REFEREES", "lockstep_afl_mutator", "lockstep_fuzz_target")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "cases",
    srcs = [
        "case.cc",
        "damage.cc",
        "propose.cc",
        "settings.cc",
    ],
    hdrs = [
        "case.h",
        "damage.h",
        "propose.h",
        "settings.h",
    ],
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
    deps = ["//ir/support:process"],
)

lockstep_library(
    name = "coverage",
    srcs = ["coverage.cc"],
    hdrs = ["coverage.h"],
    features = ["-sanitize"],  # It would count its own edges.
)

lockstep_library(
    name = "oracles",
    srcs = [
        "failure.cc",
        "judge.cc",
        "judge.h",
        "judge_checker.cc",
        "judge_modules.cc",
        "judge_passes.cc",
        "oracles.cc",
        "parsers.cc",
        "tally.cc",
        "worker.cc",
    ],
    hdrs = [
        "failure.h",
        "oracles.h",
        "parsers.h",
        "tally.h",
        "worker.h",
    ],
    deps = [
        ":cases",
        ":coverage",
        ":process",
        "//ir/interp",
        "//ir/spirv:import",
        "//ir/support:files",
        "//ir/support:known_findings",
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
        "reduce_edits.cc",
        "reduce_edits.h",
    ],
    hdrs = [
        "campaign.h",
        "engine.h",
        "finding.h",
        "reduce.h",
    ],
    deps = [
        ":oracles",
        "//ir/io:compiler",
    ],
)

lockstep_library(
    name = "mutator",
    srcs = ["mutator_entry.cc"],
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

# For the modes that test passes.
lockstep_fuzz_target(
    name = "target",
    plain_packages = REFEREES,
    deps = [":entry"],
)

# For the other modes, with all code instrumented.
lockstep_fuzz_target(
    name = "whole",
    deps = [":entry"],
)

lockstep_afl_mutator(
    name = "mutator.so",
    deps = [":mutator"],
)

# What `lockstep fuzz` starts, unless it is given another mode.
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
