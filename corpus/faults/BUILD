filegroup(
    name = "faults",
    srcs = glob(
        ["*"],
        exclude = ["BUILD"],
    ),
    visibility = ["//tests:__subpackages__"],
)
