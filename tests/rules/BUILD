load("//:defs.bzl", "lockstep_fuzz_test", "lockstep_pass_test", "lockstep_rules_test")
load("//tools/bazel:cc.bzl", "lockstep_test")

lockstep_test(
    name = "rules_test",
    srcs = [
        "language_test.cc",
        "rules_test.cc",
    ],
    deps = [
        "//app/prove",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//passes/rules",
        "//support",
    ],
)

lockstep_rules_test(
    name = "algebraic_test",
    srcs = ["//passes/rules:algebraic.rules"],
)

lockstep_pass_test(
    name = "opt_algebraic_test",
    corpus = ["//corpus/shaders"],
    under_test = "opt_algebraic",
)

lockstep_fuzz_test(
    name = "matcher_fuzz_test",
    seconds = 5,
    under_test = "opt_algebraic",
)
