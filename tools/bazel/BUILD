# Macros and repository rules; see docs/building.md.
exports_files(["tool_test.sh"])

# What the tarball's macros need.
filegroup(
    name = "tool_tests",
    srcs = [
        "script_test.bzl",
        "tool_test.sh",
        "tool_tests.bzl",
    ],
    visibility = ["//tools/release:__pkg__"],
)
