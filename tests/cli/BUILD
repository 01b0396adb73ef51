load("//tools/bazel:cc.bzl", "TEST_ENV")

sh_library(
    name = "harness",
    srcs = ["harness.sh"],
    data = glob(["data/*"]),
    visibility = ["//tests:__subpackages__"],
)

sh_test(
    name = "cli_test",
    srcs = ["cli_test.sh"],
    data = [
        "//:MODULE.bazel",
        "//tools/cli:lockstep",
    ],
    env = TEST_ENV,
    deps = [":harness"],
)
