load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

# For other workspaces. Lockstep itself uses the two packages below this one.
lockstep_library(
    name = "interp",
    hdrs = glob(["*.h"]),
    deps = [
        "//ir/interp/compare",
        "//ir/interp/machine",
    ],
)
