load("//tools/bazel:cc.bzl", "lockstep_library")

package(default_visibility = [
    "//tests:__subpackages__",
    "//tools:__subpackages__",
])

lockstep_library(
    name = "device",
    srcs = glob(["*.cc"]),
    hdrs = glob(["*.h"]),
    linkopts = ["-ldl"],
    deps = [
        "//ir",
        "//ir/interp",
        "//ir/spirv:export",
        "//ir/support",
    ],
)
