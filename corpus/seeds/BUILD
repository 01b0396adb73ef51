# Shaders for the fuzzers to start from. Without a header, each is given to every pass.
filegroup(
    name = "seeds",
    srcs = glob(["*.ssa"]),
    visibility = ["//visibility:public"],
)
