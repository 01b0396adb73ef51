load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "compiler",
    srcs = [
        "compiler.cc",
        "crash_place.cc",
        "own_coverage.cc",
        "patience.cc",
        "sequence.cc",
    ],
    hdrs = [
        "compiler.h",
        "crash_place.h",
        "own_coverage.h",
        "patience.h",
        "sequence.h",
    ],
    deps = [
        "//ir/spirv:binary",
        "//support",
        "//support:files",
        "//support:process",
    ],
)

lockstep_library(
    name = "known_findings",
    srcs = ["known_findings.cc"],
    hdrs = ["known_findings.h"],
    deps = [
        "//support",
        "//support:files",
    ],
)
