load("//tools/bazel:cc.bzl", "lockstep_binary", "lockstep_test")

lockstep_binary(
    name = "only_check",
    srcs = ["only_check.cc"],
    deps = ["//app/cli:commands"],
)

[
    sh_test(
        name = "{}{}_test".format(
            folder,
            "_" + family if family else "",
        ),
        size = "large",
        srcs = ["pairs_test.sh"],
        args = [
            "$(rootpath :only_check)",
            "$(rootpath //corpus/{}:EXPECTED.tsv)".format(folder),
        ] + ([family] if family else []),
        data = [
            "//corpus/{}".format(folder),
            "//corpus/{}:EXPECTED.tsv".format(folder),
            ":only_check",
        ],
    )
    for folder, family in [
        ("edges", ""),
        ("vulkan", ""),
        ("reach", ""),
        ("pairs", ""),
        ("peer", ""),
        ("rewrites", "fsat"),
        ("rewrites", "inot"),
        ("rewrites", "sum"),
    ]
]

lockstep_test(
    name = "order_test",
    srcs = [
        "order_test.cc",
        "workbench.h",
    ],
    deps = [
        "//smt/solver",
        "//support",
    ],
)

lockstep_test(
    name = "trusted_base_test",
    size = "large",
    srcs = [
        "arithmetic_test.cc",
        "lemma_test.cc",
        "normalisation_test.cc",
        "workbench.h",
    ],
    deps = [
        "//ir/semantics",
        "//smt/encode",
        "//smt/refine",
        "//smt/solver",
        "//smt/terms",
        "//support",
    ],
)

lockstep_test(
    name = "refine_test",
    size = "medium",
    srcs = [
        "matcher_test.cc",
        "notation.h",
        "pairing_test.cc",
        "prover_test.cc",
        "workbench.h",
    ],
    deps = [
        "//ir/text",
        "//smt/loops",
        "//smt/refine",
        "//smt/solver",
        "//smt/terms",
        "//support",
    ],
)

lockstep_test(
    name = "check_test",
    size = "medium",
    srcs = ["check_test.cc"],
    deps = [
        "//ir/text",
        "//smt",
        "//support",
    ],
)

lockstep_test(
    name = "families_test",
    size = "large",
    srcs = ["families_test.cc"],
    data = ["families.txt"],
    deps = [
        "//ir/spirv:glsl",
        "//ir/spirv:import",
        "//smt",
        "//support",
        "//tests/support:twins",
    ],
)
