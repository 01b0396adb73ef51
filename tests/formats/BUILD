load("//tools/bazel:cc.bzl", "TEST_ENV")

sh_test(
    name = "formats_test",
    srcs = ["formats_test.sh"],
    data = ["//tools/cli:lockstep"] + glob(["v1/**"]),
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)
