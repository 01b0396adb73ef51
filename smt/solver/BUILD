load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = [
    "//smt:__subpackages__",
    "//tests/smt:__pkg__",
    "//tools/bench:__pkg__",
])

lockstep_library(
    name = "solver",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//smt/terms",
        "//support",
        "//support:files",
        "//support:process",
        "@lockstep_toolchain//:z3",
    ],
)
