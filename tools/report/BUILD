load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

lockstep_library(
    name = "json",
    srcs = ["json.cc"],
    hdrs = ["json.h"],
    deps = ["@lockstep_toolchain//:json"],
)

lockstep_library(
    name = "report",
    srcs = [
        "counterexample.cc",
        "dot.cc",
        "html.cc",
        "markup.cc",
        "report.cc",
        "table.cc",
    ],
    hdrs = [
        "counterexample.h",
        "dot.h",
        "markup.h",
        "report.h",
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
        "//ir/interp",
        "//ir/support",
        "//ir/support:files",
        "//ir/text",
    ],
)
