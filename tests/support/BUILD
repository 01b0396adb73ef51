load("//tools/bazel:cc.bzl", "lockstep_test")

lockstep_test(
    name = "support_test",
    srcs = glob(["*.cc"]),
    deps = [
        "//support",
        "//support:files",
        "//support:process",
    ],
)
