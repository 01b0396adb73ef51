load("//tools/bazel:cc.bzl", "TEST_ENV", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "referee_tests",
    testonly = True,
    srcs = [
        "opcode_shaders.cc",
        "opcode_shaders.h",
        "referee_test.cc",
    ],
    deps = [
        "//app/device",
        "//fuzz/generator",
        "//ir",
        "//ir/interp/machine",
        "//ir/text",
        "//support",
    ],
    alwayslink = True,
)

# One target for each size, so that they run side by side.
[lockstep_test(
    name = "referee_%d_test" % size,
    timeout = "long",
    env = {"SUBGROUP_SIZE": str(size)},
    deps = [":referee_tests"],
) for size in [
    4,
    8,
    16,
]]

sh_test(
    name = "device_cli_test",
    size = "small",
    srcs = ["device_cli_test.sh"],
    data = ["//app/cli:lockstep"],
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)
