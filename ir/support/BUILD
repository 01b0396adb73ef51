load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//:__pkg__"])

lockstep_library(
    name = "support",
    hdrs = glob(["*.h"]),
    deps = ["//support"],
)
