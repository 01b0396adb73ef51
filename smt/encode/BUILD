load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = [
    "//smt:__subpackages__",
    "//tests/smt:__pkg__",
    "//tools/bench:__pkg__",
])

lockstep_library(
    name = "encode",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    deps = [
        "//ir",
        "//ir/semantics",
        "//ir/transform",
        "//smt/terms",
        "//support",
    ],
)
