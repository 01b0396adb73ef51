load("//tools/bazel:cc.bzl", "lockstep_test")

lockstep_test(
    name = "generator_test",
    srcs = ["generator_test.cc"],
    deps = [
        "//fuzz/generator",
        "//ir/text",
    ],
)
