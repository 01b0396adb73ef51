load("//tools/bazel:cc.bzl", "TEST_ENV", "lockstep_binary", "lockstep_test")
load("//tools/bazel:fuzz.bzl", "REFEREES", "lockstep_afl_mutator", "lockstep_fuzz_target")

lockstep_test(
    name = "fuzz_test",
    srcs = [
        "analyses_test.cc",
        "generator_test.cc",
        "losses_test.cc",
        "parsers_test.cc",
        "patience_test.cc",
    ],
    deps = [
        "//fuzz/compiler",
        "//fuzz/generator",
        "//fuzz/generator:propose",
        "//fuzz/oracles",
        "//ir",
        "//ir/analysis:divergence",
        "//ir/interp/compare",
        "//ir/spirv:export",
        "//ir/spirv:import",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//smt",
        "//support",
    ],
)

lockstep_test(
    name = "reach_test",
    srcs = ["reach_test.cc"],
    deps = [
        "//fuzz/generator",
        "//fuzz/generator:boundaries",
        "//ir/text",
        "//support",
        "//tools/reach:table",
    ],
)

lockstep_test(
    name = "programs_test",
    srcs = ["programs_test.cc"],
    deps = [
        "//fuzz:cases",
        "//fuzz/generator",
        "//fuzz/programs:assembly",
        "//fuzz/programs:glsl",
        "//fuzz/reduce",
        "//ir/interp/compare",
        "//ir/spirv:import",
        "//support",
    ],
)

sh_test(
    name = "outside_test",
    size = "large",
    srcs = ["outside_test.sh"],
    data = [
        "//app/cli:lockstep",
        "//corpus/faults",
        "//tests/formats:v1",
    ],
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)

# The tool and the engines, with the deliberately wrong passes linked in.
lockstep_binary(
    name = "lockstep_wrong",
    testonly = True,
    deps = [
        "//app/cli:main",
        "//tests/wrong:linked",
    ],
)

lockstep_fuzz_target(
    name = "wrong",
    testonly = True,
    plain_packages = REFEREES,
    deps = [
        "//fuzz/targets:entry",
        "//tests/wrong:linked",
    ],
)

lockstep_afl_mutator(
    name = "wrong_mutator.so",
    testonly = True,
    deps = [
        "//fuzz/targets:mutator",
        "//tests/wrong:linked",
    ],
)

sh_test(
    name = "campaign_test",
    size = "large",
    srcs = ["campaign_test.sh"],
    data = [
        ":lockstep_wrong",
        ":wrong",
        ":wrong_mutator.so",
        "//passes:passes.def",
        "//tests/wrong:wrong_passes.def",
    ],
    env = TEST_ENV,
    deps = ["//tests/cli:harness"],
)

lockstep_fuzz_target(
    name = "unsafe",
    testonly = True,
    srcs = ["unsafe_passes.cc"],
    plain_packages = REFEREES,
    deps = [
        "//fuzz/targets:entry",
        "//passes",
    ],
)

sh_test(
    name = "unsafe_test",
    srcs = ["unsafe_test.sh"],
    data = [":unsafe_libfuzzer"],
    env = TEST_ENV,
)
