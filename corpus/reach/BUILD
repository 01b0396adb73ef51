filegroup(
    name = "reach",
    srcs = glob([
        "*.after.*",
        "*.before.*",
    ]),
    visibility = ["//tests:__subpackages__"],
)

exports_files(["EXPECTED.tsv"])
