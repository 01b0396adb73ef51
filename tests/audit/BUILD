load("//tools/bazel:cc.bzl", "TEST_ENV")

sh_test(
    name = "audit_test",
    srcs = ["audit_test.sh"],
    data = [
        "//app/cli:lockstep",
        "//corpus/reach",
        "//corpus/shaders",
    ],
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)
