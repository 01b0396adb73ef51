load("//tools/bazel:cc.bzl", "TEST_ENV")

sh_library(
    name = "harness",
    srcs = ["harness.sh"],
    data = glob(["data/*"]),
    visibility = ["//tests:__subpackages__"],
)

sh_test(
    name = "cli_test",
    srcs = ["cli_test.sh"],
    data = [
        "//:MODULE.bazel",
        "//app/cli:lockstep",
    ],
    env = TEST_ENV,
    deps = [":harness"],
)

sh_test(
    name = "bad_input_test",
    srcs = ["bad_input_test.sh"],
    data = ["//app/cli:lockstep"],
    env = TEST_ENV,
    deps = [":harness"],
)

sh_test(
    name = "findings_test",
    srcs = ["findings_test.sh"],
    data = ["//app/cli:lockstep"],
    env = TEST_ENV,
    deps = [":harness"],
)

sh_test(
    name = "assumptions_test",
    srcs = ["assumptions_test.sh"],
    data = ["//app/cli:lockstep"] + glob(["assumed/*"]),
    env = TEST_ENV,
    deps = [":harness"],
)

[sh_test(
    name = name + "_test",
    srcs = [name + "_test.sh"],
    data = ["//app/cli:lockstep"] + glob(["assumed/*"]),
    env = TEST_ENV,
    deps = [":harness"],
) for name in [
    "directories",
    "floats",
    "paths",
]]

sh_test(
    name = "compiler_test",
    srcs = ["compiler_test.sh"],
    data = ["//app/cli:lockstep"],
    env = TEST_ENV,
    deps = [":harness"],
)

sh_test(
    name = "readme_test",
    srcs = ["readme_test.sh"],
    data = [
        "//:README.md",
        "//app/cli:lockstep",
        "//corpus/nir",
        "//corpus/pairs",
        "//corpus/shaders",
        "//fuzz:engines",
    ],
    env = TEST_ENV,
    deps = [":harness"],
)

sh_test(
    name = "benchmark_test",
    srcs = ["benchmark_test.sh"],
    data = [
        "//app/cli:lockstep",
        "//corpus/peer",
        "//tools/bench",
    ],
    env = TEST_ENV,
    deps = [":harness"],
)

sh_test(
    name = "guides_test",
    srcs = ["guides_test.sh"],
    data = [
        "//:guides",
        "//app/cli:lockstep",
        "//corpus/nir",
        "//examples/optimizer:files",
    ],
    env = TEST_ENV,
    deps = [":harness"],
)
