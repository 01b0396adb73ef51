load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "cfg",
    srcs = ["cfg.cc"],
    hdrs = ["cfg.h"],
    deps = ["//ir"],
)

lockstep_library(
    name = "liveness",
    srcs = ["liveness.cc"],
    hdrs = ["liveness.h"],
    deps = [
        ":cfg",
        "//ir",
    ],
)

# The checker must not trust an analysis that a pass relied on, so it cannot see the two below.
lockstep_library(
    name = "divergence",
    srcs = ["divergence.cc"],
    hdrs = ["divergence.h"],
    visibility = ["//tools/bazel/layers:pass_side"],
    deps = ["//ir"],
)

lockstep_library(
    name = "precision",
    srcs = ["precision.cc"],
    hdrs = ["precision.h"],
    visibility = ["//tools/bazel/layers:pass_side"],
    deps = ["//ir"],
)

# For the deliberately wrong variants.
exports_files(
    [
        "divergence.cc",
        "precision.cc",
    ],
    visibility = ["//tests:__subpackages__"],
)
