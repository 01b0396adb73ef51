filegroup(
    name = "mesa",
    srcs = glob(["find_msb.*"]),
    visibility = ["//tests:__subpackages__"],
)
