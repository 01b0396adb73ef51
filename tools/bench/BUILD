load("//tools/bazel:cc.bzl", "lockstep_binary")

lockstep_binary(
    name = "pass_scaling",
    srcs = ["pass_scaling.cc"],
    deps = [
        "//ir/text",
        "//passes",
        "@lockstep_toolchain//:benchmark",
    ],
)
