load("//:defs.bzl", "lockstep_pass_test")
load("//tools/bazel:cc.bzl", "lockstep_test")

FILES = glob(["*/*.ssa"])

filegroup(
    name = "files",
    srcs = FILES,
    visibility = ["//visibility:public"],
)

# One test for each folder.
[
    lockstep_pass_test(
        name = folder + "_test",
        srcs = glob([folder + "/*.ssa"]),
        under_test = folder,
    )
    for folder in {file.partition("/")[0]: True for file in FILES}
]

lockstep_test(
    name = "passes_test",
    srcs = [
        "divergence_test.cc",
        "passes_test.cc",
    ],
    data = [":files"],
    deps = [
        "//app/filetest:file_test",
        "//ir",
        "//ir/analysis:divergence",
        "//ir/analysis:precision",
        "//ir/builtins",
        "//ir/text",
        "//ir/validate",
        "//passes",
        "//smt",
        "//support",
        "//support:files",
        "//tests/wrong",
    ],
)
