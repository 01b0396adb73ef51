load("//tools/bazel:cc.bzl", "TEST_ENV")

filegroup(
    name = "v1",
    srcs = glob(["v1/**"]),
    visibility = ["//tests:__subpackages__"],
)

sh_test(
    name = "formats_test",
    srcs = ["formats_test.sh"],
    data = [
        ":v1",
        "//app/cli:lockstep",
    ] + glob(["v2/*"]),
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)
