load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "ir",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = ["opcodes.def"],
    deps = ["//ir/support"],
)
