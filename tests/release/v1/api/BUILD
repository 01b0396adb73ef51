# Every macro of release 1, with every attribute. It is frozen.
load("@lockstep//:defs.bzl", "lockstep_audit_test", "lockstep_fuzz_test", "lockstep_pass", "lockstep_pass_test", "lockstep_rules_test")
load("@lockstep//tools/bazel:cc.bzl", "lockstep_library")

lockstep_pass(
    name = "every_header",
    srcs = ["every_header.cc"],
    copts = ["-Werror"],
    visibility = ["//visibility:private"],
    deps = [],
)

lockstep_pass_test(
    name = "pass_test",
    size = "small",
    srcs = ["doubling.ssa"],
    corpus = ["doubling.ssa"],
    under_test = ":every_header",
)

lockstep_pass_test(
    name = "built_in_test",
    args = ["--float=exact"],
    corpus = ["doubling.ssa"],
    under_test = "dce",
)

lockstep_fuzz_test(
    name = "fuzz_test",
    corpus = ["doubling.ssa"],
    seconds = 2,
    under_test = ":every_header",
)

lockstep_rules_test(
    name = "rules_test",
    srcs = ["//tests/release/v1:data/own.rules"],
    args = ["--timeout=60"],
)

lockstep_audit_test(
    name = "audit_test",
    srcs = [
        "doubling.ssa",
        "//tests/release/v1:data/gain.comp",
    ],
    compiler = "$(rootpath :refuse.sh) {in} {out}",
    data = ["refuse.sh"],
    known_findings = "refusals.known",
    shard_count = 2,
    strict = False,
)

lockstep_library(
    name = "interpreter",
    srcs = ["interpreter.cc"],
    deps = ["@lockstep//ir/interp"],
)

# The other labels that the manual names.
filegroup(
    name = "labels",
    srcs = [
        "@lockstep//fuzz:engines",
        "@lockstep//fuzz:whole",
        "@lockstep//tools/cli:lockstep",
        "@lockstep//tools/filetest",
        "@lockstep//tools/release:tarball",
    ],
)
