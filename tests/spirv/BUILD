load("//tools/bazel:cc.bzl", "lockstep_test")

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
