load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:pass_side"])

lockstep_library(
    name = "passes",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = ["passes.def"],
    deps = [
        "//ir",
        "//ir/analysis:cfg",
        "//ir/analysis:divergence",
        "//ir/analysis:liveness",
        "//ir/analysis:precision",
        "//ir/semantics",
        "//passes/rules",
        "//support",
    ],
)

# For the deliberately wrong variants.
exports_files(
    glob(["*.cc"]) + ["passes.def"],
    visibility = ["//tests:__subpackages__"],
)
