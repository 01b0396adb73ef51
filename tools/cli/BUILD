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

lockstep_library(
    name = "checking",
    srcs = [
        "check_flags.cc",
        "report_files.cc",
        "verifier.cc",
    ],
    hdrs = [
        "check_flags.h",
        "report_files.h",
        "verifier.h",
    ],
    deps = [
        ":command",
        "//ir/io",
        "//ir/support:files",
        "//passes",
        "//smt",
        "//tools/report",
    ],
)

lockstep_library(
    name = "commands",
    srcs = [
        "campaign_report.cc",
        "campaign_report.h",
        "device_report.cc",
        "device_report.h",
        "fuzz_flags.cc",
        "fuzz_flags.h",
        "main.cc",
    ] + glob(["*_command.cc"]),
    hdrs = ["commands.h"],
    deps = [
        ":checking",
        ":command",
        "//fuzz",
        "//ir/interp",
        "//ir/io",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//tools/audit",
        "//tools/device",
        "//tools/prove",
    ],
)

# A library, so that `lockstep_pass` can link the whole tool with one more pass.
lockstep_library(
    name = "main",
    srcs = [
        "commands.cc",
        "commands.inc",
    ],
    visibility = ["//visibility:public"],
    deps = [":commands"],
)

lockstep_binary(
    name = "lockstep",
    visibility = ["//visibility:public"],
    deps = [":main"],
)
