load("@lockstep_toolchain//:paths.bzl", "PREFIX")

sh_test(
    name = "tarball_test",
    srcs = ["tarball_test.sh"],
    data = ["//tools/release:tarball"],
    env = {"AFL_FUZZ": PREFIX + "/bin/afl-fuzz"},
    deps = ["//tests/cli:harness"],
)
