load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "coverage",
    srcs = ["coverage.cc"],
    hdrs = ["coverage.h"],
    features = ["-sanitize"],  # It would count its own edges.
)

lockstep_library(
    name = "oracles",
    srcs = glob(
        ["*.cc"],
        exclude = ["coverage.cc"],
    ) + ["judge.h"],
    hdrs = [
        "failure.h",
        "oracles.h",
        "parsers.h",
        "tally.h",
    ],
    deps = [
        ":coverage",
        "//fuzz:cases",
        "//fuzz/compiler",
        "//fuzz/compiler:known_findings",
        "//fuzz/driver",
        "//fuzz/generator:module_mutation",
        "//ir/interp/machine",
        "//ir/spirv:import",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//passes/rules",
        "//smt",
        "//support",
        "//support:files",
        "//support:process",
    ],
)
