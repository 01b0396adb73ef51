load("//tools/bazel:cc.bzl", "lockstep_test")

lockstep_test(
    name = "text_test",
    size = "small",
    srcs = ["text_test.cc"],
    data = ["everything.ssa"],
    deps = ["//ir/text"],
)
