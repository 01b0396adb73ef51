load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "text",
    srcs = [
        "cursor.cc",
        "glsl_type.cc",
        "log.cc",
        "parse.cc",
        "parse_statement.cc",
        "parse_statement.h",
        "syntax.cc",
    ],
    hdrs = [
        "cursor.h",
        "glsl_type.h",
        "log.h",
        "syntax.h",
    ],
    deps = [
        "//ir",
        "//support",
    ],
)

lockstep_library(
    name = "import",
    srcs = ["import.cc"] + glob(
        [
            "import/*.cc",
            "import/*.h",
        ],
        exclude = ["import/uses.h"],
    ),
    hdrs = [
        "import.h",
        "import/uses.h",
    ],
    deps = [
        ":text",
        "//ir",
        "//ir/nir/alu",
        "//ir/semantics",
        "//ir/transform",
        "//ir/validate",
        "//support",
    ],
)
