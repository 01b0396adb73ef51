load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_test")

lockstep_test(
    name = "text_test",
    size = "small",
    srcs = [
        "support_test.cc",
        "text_test.cc",
    ],
    data = [
        "everything.ssa",
        "//:docs/ir.md",
    ],
    deps = ["//ir/text"],
)

lockstep_binary(
    name = "opcode_reference",
    srcs = ["opcode_reference.cc"],
    deps = ["//ir"],
)

sh_test(
    name = "manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    data = [
        ":opcode_reference",
        "//:docs/opcodes.md",
    ],
)
