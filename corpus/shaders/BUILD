filegroup(
    name = "shaders",
    srcs = glob([
        "*.comp",
        "*.frag",
        "*.vert",
    ]),
    visibility = ["//visibility:public"],
)
