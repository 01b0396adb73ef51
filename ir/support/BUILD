load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

lockstep_library(
    name = "support",
    srcs = ["text.cc"],
    hdrs = [
        "random.h",
        "result.h",
        "text.h",
    ],
)

lockstep_library(
    name = "files",
    srcs = ["files.cc"],
    hdrs = ["files.h"],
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
