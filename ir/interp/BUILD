load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "interp",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    # Instrumented, it would take most of a fuzzer's time, and its coverage would drown that of the passes.
    features = ["-sanitize"],
    deps = [
        "//ir",
        "//ir/semantics",
        "//ir/support",
        "//ir/text",
    ],
)
