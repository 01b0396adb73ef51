load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_test")

lockstep_test(
    name = "text_test",
    size = "small",
    srcs = [
        "text_test.cc",
    ],
    data = [
        "everything.ssa",
        "//:docs/ir.md",
    ],
    deps = [
        "//ir",
        "//ir/analysis:cfg",
        "//ir/text",
        "//ir/validate",
        "//support",
        "//support:files",
    ],
)

lockstep_binary(
    name = "opcode_reference",
    srcs = ["opcode_reference.cc"],
    deps = [
        "//ir",
        "//support",
    ],
)

sh_test(
    name = "manual_test",
    size = "small",
    srcs = ["manual_test.sh"],
    data = [
        ":opcode_reference",
        "//:docs/grammar.md",
        "//:docs/opcodes.md",
        "//tests/spirv:grammar_reference",
    ],
)
