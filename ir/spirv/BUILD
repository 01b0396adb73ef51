load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "binary",
    srcs = ["binary.cc"],
    hdrs = ["binary.h"],
    deps = [
        "//support",
        "//support:lazy_library",
        "@lockstep_toolchain//:spirv_tools",
    ],
)

lockstep_library(
    name = "glsl",
    srcs = ["glsl.cc"],
    hdrs = ["glsl.h"],
    deps = [
        ":binary",
        "//ir",
        "//ir/source",
        "//support",
    ],
)

lockstep_library(
    name = "grammar",
    srcs = ["grammar.cc"],
    hdrs = ["grammar.h"],
    textual_hdrs = ["grammar.def"],
    deps = ["//support"],
)

lockstep_library(
    name = "vocabulary",
    srcs = ["vocabulary.cc"],
    hdrs = ["vocabulary.h"],
    deps = [
        ":grammar",
        "//ir",
        "//support",
        "@lockstep_toolchain//:spirv_headers",
    ],
)

lockstep_library(
    name = "import",
    srcs = ["import.cc"] + glob(["import/*"]),
    hdrs = ["import.h"],
    deps = [
        ":binary",
        ":vocabulary",
        "//ir",
        "//ir/semantics",
        "//ir/transform",
        "//ir/validate",
        "//support",
    ],
)

lockstep_library(
    name = "export",
    srcs = ["export.cc"] + glob(["export/*"]),
    hdrs = ["export.h"],
    deps = [
        ":binary",
        ":vocabulary",
        "//ir",
        "//ir/semantics",
        "//ir/transform",
        "//support",
    ],
)

lockstep_library(
    name = "embedded",
    srcs = ["embedded.cc"],
    hdrs = ["embedded.h"],
    deps = ["@lockstep_toolchain//:spirv_headers"],
)
