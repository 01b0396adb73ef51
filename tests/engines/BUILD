load("//tools/bazel:cc.bzl", "TEST_ENV", "lockstep_library")
load("//tools/bazel:fuzz.bzl", "lockstep_afl_mutator", "lockstep_fuzz_target")

package(default_testonly = True)

lockstep_library(
    name = "maze_mutator",
    srcs = ["maze_mutator.cc"],
    alwayslink = True,
)

lockstep_fuzz_target(
    name = "maze",
    testonly = True,
    srcs = ["maze.cc"],
    deps = [":maze_mutator"],
)

lockstep_afl_mutator(
    name = "maze_mutator.so",
    deps = [":maze_mutator"],
)

sh_test(
    name = "engines_test",
    srcs = ["engines_test.sh"],
    data = [
        ":maze",
        ":maze_mutator.so",
    ],
    env = TEST_ENV,
)
