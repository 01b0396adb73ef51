# The program, with the libraries that it loads.
filegroup(
    name = "lockstep",
    srcs = ["bin/lockstep"],
    data = glob(["lib/*.so*"]),
    visibility = ["//visibility:public"],
)
