load(
    "@lockstep//:defs.bzl",
    "lockstep_audit_test",
    "lockstep_fuzz_test",
    "lockstep_pass",
    "lockstep_pass_test",
    "lockstep_rules_test",
)

lockstep_pass(
    name = "mul_to_shift",
    srcs = ["mul_to_shift.cc"],
)

lockstep_pass_test(
    name = "pass_test",
    srcs = glob(["tests/*.ssa"]),
    corpus = glob(["shaders/*"]),
    under_test = ":mul_to_shift",
)

lockstep_fuzz_test(
    name = "fuzz_test",
    seconds = 5,
    under_test = ":mul_to_shift",
)

lockstep_rules_test(
    name = "rules_test",
    srcs = ["my.rules"],
)

lockstep_audit_test(
    name = "audit_test",
    srcs = glob(["shaders/*"]),
    compiler = "spirv-opt -O {in} -o {out}",
    shard_count = 2,
    strict = True,
)
