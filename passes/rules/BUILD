load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:pass_side"])

exports_files(["algebraic.rules"])

lockstep_library(
    name = "rules",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    textual_hdrs = [
        "algebraic.rules",
        "nir_conditions.formulas",
    ],
    deps = [
        "//ir",
        "//ir/analysis:precision",
        "//ir/formulas",
        "//ir/nir/alu",
        "//ir/semantics",
        "//support",
    ],
)
