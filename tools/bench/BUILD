load("//tools/bazel:cc.bzl", "lockstep_binary")

# tools/benchmark runs it.
lockstep_binary(
    name = "bench",
    srcs = glob([
        "*.cc",
        "*.h",
    ]),
    visibility = ["//tests:__subpackages__"],
    deps = [
        "//app/audit",
        "//app/cli:checking",
        "//app/cli:options",
        "//app/report",
        "//fuzz:cases",
        "//fuzz/compiler",
        "//fuzz/generator:propose",
        "//ir",
        "//ir/interp/compare",
        "//ir/io",
        "//ir/semantics",
        "//ir/spirv:binary",
        "//ir/spirv:export",
        "//ir/spirv:import",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//smt",
        "//smt/refine",
        "//support",
        "//support:files",
        "//support:process",
        "@lockstep_toolchain//:benchmark",
        "@lockstep_toolchain//:json",
    ],
)
