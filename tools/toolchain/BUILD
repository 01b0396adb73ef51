exports_files(glob(["*"]))

filegroup(
    name = "installer",
    srcs = [
        "env.sh",
        "install",
    ] + glob(["*.txt"]),
    visibility = ["//tests/release:__pkg__"],
)
