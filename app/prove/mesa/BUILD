load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

lockstep_library(
    name = "mesa",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = ["read_rules.py"],
    deps = [
        "//app/audit",
        "//app/prove",
        "//app/prove:entry",
        "//app/report:json",
        "//passes/rules",
        "//support",
        "//support:files",
        "//support:process",
    ],
)
