load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_smt"])

lockstep_library(
    name = "boundaries",
    srcs = ["boundaries.cc"],
    hdrs = ["boundaries.h"],
    deps = [
        "//ir",
        "//support",
    ],
)

lockstep_library(
    name = "generator",
    srcs = glob(
        ["*.cc"],
        exclude = [
            "boundaries.cc",
            "damage.cc",
            "module_mutation.cc",
            "propose.cc",
            "propose_program.cc",
        ],
    ),
    hdrs = glob(
        ["*.h"],
        exclude = [
            "boundaries.h",
            "damage.h",
            "module_mutation.h",
            "propose.h",
            "propose_program.h",
        ],
    ),
    deps = [
        ":boundaries",
        "//ir",
        "//ir/analysis:cfg",
        "//ir/builtins",
        "//ir/text",
        "//ir/validate",
        "//passes/rules",
        "//support",
    ],
)

lockstep_library(
    name = "propose",
    srcs = [
        "damage.cc",
        "propose.cc",
        "propose_program.cc",
        "propose_program.h",
    ],
    hdrs = [
        "damage.h",
        "propose.h",
    ],
    deps = [
        ":generator",
        "//fuzz:cases",
        "//fuzz/programs:assembly",
        "//fuzz/programs:glsl",
        "//ir/spirv:export",
        "//ir/text",
        "//passes",
        "//passes/rules",
        "//support",
    ],
)

lockstep_library(
    name = "module_mutation",
    srcs = ["module_mutation.cc"],
    hdrs = ["module_mutation.h"],
    deps = [
        "//ir/spirv:binary",
        "//ir/spirv:grammar",
        "//ir/spirv:vocabulary",
        "//support",
    ],
)
