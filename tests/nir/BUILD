load("//tools/bazel:cc.bzl", "TEST_ENV", "lockstep_test")

lockstep_test(
    name = "steps_test",
    srcs = ["steps_test.cc"],
    data = ["steps.txt"],
    deps = [
        "//app/nir:step",
        "//support",
        "//tests/support:twins",
    ],
)

lockstep_test(
    name = "reader_test",
    srcs = ["reader_test.cc"],
    data = ["//corpus/nir"],
    deps = [
        "//ir/nir:import",
        "//ir/nir:text",
        "//ir/text",
        "//support",
        "//support:files",
    ],
)

sh_test(
    name = "nir_cli_test",
    srcs = ["nir_cli_test.sh"],
    data = [
        "//app/cli:lockstep",
        "//corpus/nir",
    ],
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)
