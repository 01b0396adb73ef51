load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "coverage",
    srcs = ["coverage.cc"],
    hdrs = ["coverage.h"],
    features = ["-sanitize"],  # It would count its own edges.
)

lockstep_library(
    name = "watching",
    hdrs = ["watching.h"],
)

lockstep_library(
    name = "oracles",
    srcs = glob(
        ["*.cc"],
        exclude = ["coverage.cc"],
    ) + ["judge.h"],
    hdrs = [
        "analyses.h",
        "effects.h",
        "equipment.h",
        "failure.h",
        "legality.h",
        "nesting.h",
        "oracles.h",
        "parsers.h",
        "permissions.h",
        "rewrite.h",
        "tally.h",
    ],
    deps = [
        ":coverage",
        ":watching",
        "//fuzz:cases",
        "//fuzz/compiler",
        "//fuzz/compiler:known_findings",
        "//fuzz/driver",
        "//fuzz/generator",
        "//fuzz/generator:boundaries",
        "//fuzz/generator:module_mutation",
        "//fuzz/report",
        "//ir",
        "//ir/analysis:cfg",
        "//ir/analysis:divergence",
        "//ir/analysis:precision",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/semantics",
        "//ir/spirv:import",
        "//ir/text",
        "//ir/transform",
        "//ir/validate",
        "//passes",
        "//passes/rules",
        "//smt",
        "//support",
        "//support:files",
        "//support:process",
    ],
)
