load("//tools/bazel:cc.bzl", "lockstep_library", "lockstep_test")

lockstep_library(
    name = "twins",
    testonly = True,
    srcs = ["twins.cc"],
    hdrs = ["twins.h"],
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//support",
        "//support:files",
    ],
)

lockstep_test(
    name = "support_test",
    srcs = glob(["*_test.cc"]),
    deps = [
        "//support",
        "//support:files",
        "//support:process",
    ],
)
