load("@lockstep_toolchain//:paths.bzl", "PREFIX")

sh_test(
    name = "tarball_test",
    srcs = ["tarball_test.sh"],
    data = ["//tools/release:tarball"],
    env = {"AFL_FUZZ": PREFIX + "/bin/afl-fuzz"},
    deps = ["//tests/cli:harness"],
)

sh_test(
    name = "setup_test",
    srcs = ["setup_test.sh"],
    data = [
        "//:CHANGELOG.md",
        "//:MODULE.bazel",
        "//:fuzz_image",
        "//app/cli:lockstep",
        "//tools/release:notes",
        "//tools/toolchain:installer",
    ],
    deps = ["//tests/cli:harness"],
)
