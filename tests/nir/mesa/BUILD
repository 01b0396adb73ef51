load("//tools/bazel:cc.bzl", "PYTHON_ENV", "lockstep_test")

lockstep_test(
    name = "folding_test",
    timeout = "eternal",
    srcs = [
        "folding.h",
        "folding_test.cc",
    ],
    data = ["folding.py"],
    env = PYTHON_ENV,
    deps = [
        "//app/prove/mesa",
        "//ir",
        "//passes/rules",
        "//support",
        "//support:files",
        "//support:process",
        "//tests/nir/alu:evaluation",
    ],
)

sh_test(
    name = "prove_test",
    srcs = ["prove_test.sh"],
    data = [
        "//app/cli:lockstep",
        "//corpus/mesa",
    ],
    env = PYTHON_ENV,
    deps = ["//tests/cli:harness"],
)
