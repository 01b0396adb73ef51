load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = ["//visibility:public"])

exports_files(["replay.sh"])

lockstep_library(
    name = "afl_main",
    srcs = [
        "afl_main.cc",
        "@lockstep_toolchain//:afl_driver",
        "@lockstep_toolchain//:afl_runtime",
    ],
    features = ["-sanitize"],
    alwayslink = True,
)

lockstep_library(
    name = "afl_mutator",
    srcs = ["afl_mutator.cc"],
    alwayslink = True,
)

lockstep_library(
    name = "unwatched",
    srcs = ["unwatched.cc"],
    features = ["-sanitize"],
    linkopts = ["-Wl,--wrap=" + name for name in [
        "__asan_memcpy",
        "__asan_memmove",
        "__asan_memset",
        "bcmp",
        "memchr",
        "memcmp",
        "memcpy",
        "memmove",
        "memset",
        "strlen",
    ]],
    deps = ["//fuzz/oracles:watching"],
    alwayslink = True,
)
