load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//tools/bazel/layers:above_support"])

lockstep_library(
    name = "support",
    srcs = ["strings.cc"],
    hdrs = [
        "clock.h",
        "limits.h",
        "random.h",
        "result.h",
        "small_vector.h",
        "strings.h",
    ],
)

lockstep_library(
    name = "files",
    srcs = [
        "directories.cc",
        "files.cc",
        "lines.cc",
        "unicode.cc",
    ],
    hdrs = [
        "directories.h",
        "files.h",
        "lines.h",
        "unicode.h",
    ],
    deps = [
        ":support",
        "@lockstep_toolchain//:utfcpp",
    ],
)

lockstep_library(
    name = "process",
    srcs = [
        "channel.cc",
        "child.cc",
        "interrupts.cc",
        "program.cc",
        "shell.cc",
        "watchdog.cc",
    ],
    hdrs = [
        "channel.h",
        "child.h",
        "interrupts.h",
        "program.h",
        "shell.h",
        "watchdog.h",
    ],
    deps = [
        ":files",
        ":support",
    ],
)

lockstep_library(
    name = "lazy_library",
    srcs = ["lazy_library.cc"],
    hdrs = ["lazy_library.h"],
    linkopts = ["-ldl"],
)
