load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

lockstep_library(
    name = "options",
    srcs = [
        "options.cc",
        "parser.cc",
    ],
    hdrs = [
        "options.h",
        "parser.h",
    ],
    features = ["-sanitize"],
    deps = [
        "//ir/support",
        "@lockstep_toolchain//:cli11",
    ],
)

lockstep_library(
    name = "command",
    srcs = ["command.cc"],
    hdrs = [
        "command.h",
        "version.h",
    ],
    deps = [
        ":options",
        "//ir/support",
        "//tools/report:json",
    ],
)

lockstep_binary(
    name = "lockstep",
    srcs = [
        "commands.inc",
        "main.cc",
    ] + glob(["*_command.cc"]),
    visibility = ["//visibility:public"],
    deps = [":command"],
)
