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
    srcs = ["prove.cc"],
    hdrs = ["prove.h"],
    deps = [
        "//ir/text",
        "//ir/validate",
        "//passes/rules",
        "//smt",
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
