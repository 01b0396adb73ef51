load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "io",
    srcs = [
        "forms.cc",
        "io.cc",
        "loose_uniforms.cc",
    ],
    hdrs = [
        "forms.h",
        "io.h",
        "loose_uniforms.h",
    ],
    deps = [
        "//ir",
        "//ir/nir:import",
        "//ir/nir:text",
        "//ir/semantics",
        "//ir/source",
        "//ir/spirv:binary",
        "//ir/spirv:export",
        "//ir/spirv:import",
        "//ir/text",
        "//support",
        "//support:files",
    ],
)
