sh_test(
    name = "tarball_test",
    srcs = ["tarball_test.sh"],
    data = ["//tools/release:tarball"],
    deps = ["//tests/cli:harness"],
)
