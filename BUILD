load("//tools/bazel:cc.bzl", "lockstep_library")

exports_files([
    "CHANGELOG.md",
    "LICENSE",
    "MODULE.bazel",
    "README.md",
    "docs/grammar.md",
    "docs/ir.md",
    "docs/opcodes.md",
])

filegroup(
    name = "guides",
    srcs = glob([
        "docs/guides/*",
        "examples/unknown/*",
    ]),
    visibility = ["//tests/cli:__pkg__"],
)

filegroup(
    name = "fuzz_image",
    srcs = glob([
        ".clusterfuzzlite/*",
        ".github/workflows/fuzz_*",
    ]),
    visibility = ["//tests/release:__pkg__"],
)

# What .ci/run also runs under ASan and UBSan.
test_suite(
    name = "sanitized_tests",
    tags = ["manual"],
    tests = [
        "//tests/fuzz:fuzz_test_sanitized",
        "//tests/interp:interp_test_sanitized",
        "//tests/nir:reader_test_sanitized",
        "//tests/passes:passes_test_sanitized",
        "//tests/rules:rules_test_sanitized",
        "//tests/smt:check_test_sanitized",
        "//tests/smt:refine_test_sanitized",
        "//tests/smt:trusted_base_test_sanitized",
        "//tests/spirv:spirv_test_sanitized",
        "//tests/support:support_test_sanitized",
        "//tests/text:text_test_sanitized",
        "//tests/transform:transform_test_sanitized",
        "//tests/wrong:wrong_test_sanitized",
    ],
)

# What a pass in another workspace may include; docs/bazel.md lists the headers that releases keep working.
lockstep_library(
    name = "pass_api",
    visibility = ["//visibility:public"],
    deps = [
        "//ir",
        "//ir/analysis:cfg",
        "//ir/analysis:divergence",
        "//ir/support",
        "//passes",
    ],
)

# For a workspace that wants Lockstep's compiler for all its targets: register_toolchains("@lockstep//:cc_toolchain").
alias(
    name = "cc_toolchain",
    actual = "@lockstep_toolchain//:cc_toolchain",
    visibility = ["//visibility:public"],
)
