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
        "//ir/interp",
        "//ir/io",
        "//ir/support:files",
        "//ir/text",
        "//smt",
    ],
)
