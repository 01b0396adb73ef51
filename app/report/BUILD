load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

lockstep_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = ["@lockstep_toolchain//:json"],
)

lockstep_library(
    name = "terminal",
    srcs = ["terminal.cc"],
    hdrs = ["terminal.h"],
    deps = [
        "//support",
        "//support:files",
    ],
)

lockstep_library(
    name = "verdict",
    srcs = [
        "verdict.cc",
        "where.cc",
    ],
    hdrs = [
        "verdict.h",
        "where.h",
    ],
    deps = [
        ":json",
        ":report",
        ":terminal",
        "//smt",
        "//support",
        "//support:files",
    ],
)

lockstep_library(
    name = "report",
    srcs = [
        "counterexample.cc",
        "dot.cc",
        "html.cc",
        "markup.cc",
        "report.cc",
        "sources.cc",
        "table.cc",
    ],
    hdrs = [
        "counterexample.h",
        "dot.h",
        "markup.h",
        "report.h",
        "sources.h",
        "table.h",
    ],
    textual_hdrs = [
        "page.css",
        "page.js",
    ],
    deps = [
        ":json",
        "//ir",
        "//ir/analysis:cfg",
        "//ir/analysis:divergence",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/io",
        "//ir/spirv:binary",
        "//ir/spirv:embedded",
        "//ir/text",
        "//smt",
        "//support",
        "//support:files",
    ],
)
