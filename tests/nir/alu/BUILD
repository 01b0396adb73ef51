load("//tools/bazel:cc.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "evaluation",
    testonly = True,
    hdrs = ["evaluation.h"],
    visibility = ["//tests/nir:__subpackages__"],
    deps = [
        "//ir",
        "//ir/formulas",
        "//ir/nir/alu",
        "//ir/semantics",
    ],
)

lockstep_test(
    name = "alu_test",
    srcs = ["alu_test.cc"],
    deps = [
        ":evaluation",
        "//ir/formulas",
        "//ir/validate",
    ],
)
