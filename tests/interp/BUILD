load("//tools/bazel:cc.bzl", "lockstep_test")

lockstep_test(
    name = "interp_test",
    size = "small",
    srcs = [
        "compare_test.cc",
        "error_bound_test.cc",
        "rewrite_test.cc",
        "run_test.cc",
        "shaders.h",
        "tensor_test.cc",
    ],
    data = ["pairs.txt"],
    deps = [
        "//fuzz/generator",
        "//ir",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/text",
        "//support",
        "//support:files",
    ],
)
