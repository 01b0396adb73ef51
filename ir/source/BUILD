load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

_PUBLIC = [
    "compile.h",
    "source.h",
]

lockstep_library(
    name = "source",
    srcs = glob(
        [
            "*.cc",
            "*.h",
        ],
        exclude = _PUBLIC,
    ),
    hdrs = _PUBLIC,
    deps = [
        "//ir",
        "//ir/spirv:binary",
        "//ir/spirv:vocabulary",
        "//support",
        "//support:files",
        "//support:lazy_library",
        "@lockstep_toolchain//:glslang",
    ],
)
