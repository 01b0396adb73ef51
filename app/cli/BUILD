load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_fuzz"])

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
        "//support",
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
        "//app/report:json",
        "//app/report:terminal",
        "//support",
        "//support:files",
    ],
)

lockstep_library(
    name = "checking",
    srcs = [
        "check_flags.cc",
        "report_files.cc",
    ],
    hdrs = [
        "check_flags.h",
        "report_files.h",
    ],
    deps = [
        ":command",
        ":options",
        "//app/report",
        "//ir/io",
        "//ir/source",
        "//ir/text",
        "//smt",
        "//support",
        "//support:files",
    ],
)

lockstep_library(
    name = "commands",
    srcs = [
        "audit_run.cc",
        "audit_run.h",
        "campaign_report.cc",
        "campaign_report.h",
        "device_report.cc",
        "device_report.h",
        "error_flags.cc",
        "error_flags.h",
        "fuzz_flags.cc",
        "fuzz_flags.h",
        "main.cc",
        "outputs.cc",
        "outputs.h",
    ] + glob(["*_command.cc"]),
    hdrs = ["commands.h"],
    deps = [
        ":checking",
        ":command",
        ":options",
        "//app/audit",
        "//app/device",
        "//app/image",
        "//app/nir:step",
        "//app/prove",
        "//app/prove:entry",
        "//app/prove:limits",
        "//app/prove:verifier",
        "//app/prove/mesa",
        "//app/report",
        "//app/report:json",
        "//app/report:verdict",
        "//fuzz:cases",
        "//fuzz/campaign",
        "//fuzz/compiler",
        "//fuzz/compiler:known_findings",
        "//fuzz/driver",
        "//fuzz/generator",
        "//fuzz/programs:assembly",
        "//fuzz/programs:glsl",
        "//fuzz/reduce",
        "//ir",
        "//ir/interp/compare",
        "//ir/interp/machine",
        "//ir/io",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//smt",
        "//support",
        "//support:files",
        "//support:process",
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
