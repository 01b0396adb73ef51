load("//tools/bazel:cc.bzl", "TEST_ENV")

sh_library(
    name = "sources",
    srcs = ["sources.sh"],
    deps = ["//tests/cli:harness"],
)

[sh_test(
    name = name,
    srcs = [name + ".sh"],
    data = ["//app/cli:lockstep"],
    env = TEST_ENV,
    deps = [":sources"],
) for name in [
    "hlsl_test",
    "names_test",
    "opengl_test",
    "options_test",
]]
