load("//tools/bazel:cc.bzl", "TEST_ENV")

sh_test(
    name = "audit_test",
    srcs = ["audit_test.sh"],
    data = [
        "//corpus/shaders",
        "//tools/cli:lockstep",
    ],
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)
