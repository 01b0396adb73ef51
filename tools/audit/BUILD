load("//tools/bazel:cc.bzl", "lockstep_library")

lockstep_library(
    name = "audit",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = [
        "//tests:__subpackages__",
        "//tools:__subpackages__",
    ],
    deps = [
        "//ir/interp",
        "//ir/io",
        "//ir/io:compiler",
        "//ir/support:known_findings",
        "//ir/support:process",
        "//smt",
        "//tools/cli:checking",
        "//tools/report",
    ],
)
