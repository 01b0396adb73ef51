load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_test")

lockstep_test(
    name = "spirv_test",
    srcs = ["spirv_test.cc"],
    data = [
        "expressions.txt",
        "pairs.txt",
        "//corpus/shaders",
    ],
    env = {"SHADERS": "$(rootpaths //corpus/shaders)"},
    deps = [
        "//fuzz/generator",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/io",
        "//ir/spirv:export",
        "//ir/spirv:glsl",
        "//ir/spirv:import",
        "//ir/text",
        "//smt",
        "//support",
        "//support:files",
    ],
)

lockstep_test(
    name = "grammar_test",
    srcs = ["grammar_test.cc"],
    data = ["@lockstep_toolchain//:spirv_grammars"],
    env = {"GRAMMARS": "$(rootpaths @lockstep_toolchain//:spirv_grammars)"},
    deps = [
        "//ir/spirv:binary",
        "//ir/spirv:grammar",
        "//ir/spirv:import",
        "//ir/spirv:vocabulary",
        "//support",
        "//support:files",
    ],
)

lockstep_binary(
    name = "grammar_reference",
    srcs = ["grammar_reference.cc"],
    visibility = ["//tests/text:__pkg__"],
    deps = [
        "//ir/spirv:grammar",
        "//support",
    ],
)
