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

lockstep_binary(
    name = "proof_rate",
    srcs = ["proof_rate.cc"],
    deps = [
        "//fuzz:cases",
        "//ir/support:files",
        "//smt",
    ],
)
