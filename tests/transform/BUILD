load("//tools/bazel:cc.bzl", "lockstep_test")

lockstep_test(
    name = "transform_test",
    size = "medium",
    srcs = ["loop_steps_test.cc"],
    deps = [
        "//fuzz/generator",
        "//ir",
        "//ir/interp/compare",
        "//ir/spirv:glsl",
        "//ir/spirv:import",
        "//ir/text",
        "//ir/transform",
        "//ir/validate",
        "//support",
    ],
)
