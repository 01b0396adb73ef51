load("//tools/bazel:cc.bzl", "lockstep_library")

lockstep_library(
    name = "smt",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    visibility = ["//tools/bazel/layers:above_smt"],
    deps = [
        "//ir",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/semantics",
        "//ir/text",
        "//ir/transform",
        "//smt/encode",
        "//smt/interface",
        "//smt/loops",
        "//smt/refine",
        "//smt/solver",
        "//smt/terms",
        "//support",
    ],
)
