load("//tools/bazel:cc.bzl", "TEST_ENV", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "opcode_shaders",
    testonly = True,
    srcs = ["opcode_shaders.cc"],
    hdrs = ["opcode_shaders.h"],
    deps = [
        "//ir",
        "//support",
    ],
)

lockstep_test(
    name = "expand_test",
    srcs = ["expand_test.cc"],
    deps = [
        ":opcode_shaders",
        "//ir/interp/compare",
        "//ir/text",
        "//ir/transform",
        "//ir/validate",
    ],
)

lockstep_test(
    name = "launch_test",
    srcs = ["launch_test.cc"],
    deps = [
        "//fuzz/driver",
        "//fuzz/programs:glsl",
        "//ir/spirv:import",
    ],
)

lockstep_library(
    name = "referee_tests",
    testonly = True,
    srcs = ["referee_test.cc"],
    deps = [
        ":opcode_shaders",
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
