load("//:defs.bzl", "lockstep_rules_test")
load("//tools/bazel:cc.bzl", "lockstep_test")

lockstep_test(
    name = "rules_test",
    srcs = ["rules_test.cc"],
    deps = [
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//passes/rules",
        "//tools/prove",
    ],
)

lockstep_rules_test(
    name = "algebraic_test",
    srcs = ["//passes/rules:algebraic.rules"],
)
