load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

lockstep_library(
    name = "limits",
    srcs = ["limits.cc"],
    hdrs = ["limits.h"],
    deps = [
        "//smt",
        "//support",
        "//support:process",
    ],
)

lockstep_library(
    name = "prove",
    srcs = [
        "cases.cc",
        "cases.h",
        "freedom.cc",
        "freedom.h",
        "prove.cc",
        "sides.cc",
        "sides.h",
    ],
    hdrs = ["prove.h"],
    deps = [
        "//ir",
        "//ir/formulas",
        "//ir/text",
        "//ir/validate",
        "//passes/rules",
        "//smt",
        "//support",
    ],
)

lockstep_library(
    name = "entry",
    srcs = ["entry.cc"],
    hdrs = ["entry.h"],
    deps = [
        ":prove",
        "//app/report",
        "//app/report:json",
        "//app/report:terminal",
        "//app/report:verdict",
        "//support",
    ],
)

lockstep_library(
    name = "verifier",
    srcs = ["verifier.cc"],
    hdrs = ["verifier.h"],
    deps = [
        "//app/report",
        "//app/report:verdict",
        "//ir/interp/machine",
        "//ir/text",
        "//passes",
        "//smt",
        "//support",
    ],
)
