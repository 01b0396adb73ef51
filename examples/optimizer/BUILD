load("@lockstep//:defs.bzl", "lockstep_audit_test", "lockstep_rules_test")

lockstep_audit_test(
    name = "audit",
    srcs = glob(["shaders/*"]),
    compiler = "$(rootpath optimize.sh) {in} {out}",
    data = ["optimize.sh"],
    strict = True,
)

lockstep_rules_test(
    name = "rules",
    srcs = ["peephole.rules"],
)

# For the test of Lockstep's guide to CI.
filegroup(
    name = "files",
    srcs = ["optimize.sh"] + glob(["shaders/*"]),
    visibility = ["//visibility:public"],
)
