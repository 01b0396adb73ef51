load("//tools/bazel:cc.bzl", "TEST_ENV")

exports_files(glob(["data/*"]))

sh_test(
    name = "surface_test",
    srcs = ["surface_test.sh"],
    data = [
        "commands",
        "flags",
        "pass_names",
        "//app/cli:lockstep",
        "//fuzz:engines",
        "//tests/formats:v1",
    ] + glob([
        "data/*",
        "members/*",
    ]),
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)
