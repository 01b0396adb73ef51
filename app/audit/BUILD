load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

lockstep_library(
    name = "audit",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//app/nir:step",
        "//app/prove:limits",
        "//app/prove:verifier",
        "//app/report",
        "//app/report:json",
        "//app/report:terminal",
        "//app/report:verdict",
        "//fuzz/compiler",
        "//fuzz/compiler:known_findings",
        "//ir",
        "//ir/interp/machine",
        "//ir/io",
        "//ir/nir:text",
        "//ir/semantics",
        "//ir/spirv:binary",
        "//ir/spirv:export",
        "//ir/spirv:import",
        "//ir/text",
        "//ir/validate",
        "//smt",
        "//support",
        "//support:files",
        "//support:lazy_library",
        "//support:process",
        "@lockstep_toolchain//:crypto",
    ],
)
