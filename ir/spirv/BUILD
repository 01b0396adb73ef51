load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "binary",
    srcs = ["binary.cc"],
    hdrs = ["binary.h"],
    deps = [
        "//ir/support",
        "@lockstep_toolchain//:spirv_tools",
    ],
)

lockstep_library(
    name = "glsl",
    srcs = [
        "glsl.cc",
        "glsl_limits.cc",
        "glsl_limits.h",
    ],
    hdrs = ["glsl.h"],
    deps = [
        ":binary",
        "//ir",
        "//ir/support:files",
        "@lockstep_toolchain//:glslang",
    ],
)

lockstep_library(
    name = "common",
    srcs = [
        "demote.cc",
        "promote.cc",
        "tidy.cc",
        "vocabulary.cc",
    ],
    hdrs = [
        "demote.h",
        "promote.h",
        "tidy.h",
        "vocabulary.h",
    ],
    visibility = ["//visibility:private"],
    deps = [
        "//ir",
        "@lockstep_toolchain//:spirv_headers",
    ],
)

lockstep_library(
    name = "import",
    srcs = ["import.cc"] + glob(["import/*"]),
    hdrs = ["import.h"],
    deps = [
        ":binary",
        ":common",
        "//ir",
        "//ir/validate",
    ],
)

lockstep_library(
    name = "export",
    srcs = ["export.cc"] + glob(["export/*"]),
    hdrs = ["export.h"],
    deps = [
        ":binary",
        ":common",
        "//ir",
    ],
)
