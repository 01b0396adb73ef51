load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "support",
    srcs = ["text.cc"],
    hdrs = [
        "clock.h",
        "limits.h",
        "random.h",
        "result.h",
        "small_vector.h",
        "text.h",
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
    deps = [
        ":files",
        ":support",
    ],
)

lockstep_library(
    name = "known_findings",
    srcs = ["known_findings.cc"],
    hdrs = ["known_findings.h"],
    deps = [
        ":files",
        ":support",
    ],
)
