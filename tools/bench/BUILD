load("//tools/bazel:cc.bzl", "lockstep_binary")

# tools/benchmark runs it.
lockstep_binary(
    name = "bench",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//fuzz:cases",
        "//ir/io",
        "//ir/support:files",
        "//ir/support:process",
        "//smt",
        "//tools/cli:options",
        "//tools/report",
        "@lockstep_toolchain//:benchmark",
        "@lockstep_toolchain//:json",
    ],
)
