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
    ],
    hdrs = [
        "directories.h",
        "files.h",
    ],
    deps = [":support"],
)

lockstep_library(
    name = "process",
    srcs = ["process.cc"],
    hdrs = ["process.h"],
    deps = [":support"],
)
