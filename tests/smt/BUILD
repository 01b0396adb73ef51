load("//tools/bazel:cc.bzl", "lockstep_test")

[
    sh_test(
        name = "{}{}_test".format(
            folder,
            "_" + family if family else "",
        ),
        size = "large",
        srcs = ["pairs_test.sh"],
        args = [
            "$(rootpath //tools/cli:lockstep)",
            "$(rootpath //corpus/{}:EXPECTED.tsv)".format(folder),
        ] + ([family] if family else []),
        data = [
            "//corpus/{}".format(folder),
            "//corpus/{}:EXPECTED.tsv".format(folder),
            "//tools/cli:lockstep",
        ],
    )
    for folder, family in [
        ("edges", ""),
        ("pairs", ""),
        ("peer", ""),
        ("rewrites", "fsat"),
        ("rewrites", "inot"),
        ("rewrites", "sum"),
    ]
]

lockstep_test(
    name = "trusted_base_test",
    size = "large",
    srcs = [
        "lemma_test.cc",
        "normalisation_test.cc",
        "workbench.h",
    ],
    deps = ["//smt/refine"],
)

lockstep_test(
    name = "check_test",
    size = "medium",
    srcs = ["check_test.cc"],
    deps = [
        "//ir/text",
        "//smt",
    ],
)
