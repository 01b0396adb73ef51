filegroup(
    name = "nir",
    srcs = glob(
        ["*"],
        exclude = ["BUILD"],
    ),
    visibility = ["//tests:__subpackages__"],
)
