load("@lockstep_toolchain//:paths.bzl", "PREFIX")

genrule(
    name = "tarball",
    srcs = [
        "pack.sh",
        "//:LICENSE",
        "//fuzz:engines",
        "//fuzz:whole",
        "//app/cli:lockstep",
    ],
    outs = ["lockstep-linux-x86_64.tar.gz"],
    cmd = " ".join([
        "$(location pack.sh) $@",
        PREFIX,
        "$(location //:LICENSE) $(location //app/cli:lockstep) $(locations //fuzz:engines) $(locations //fuzz:whole)",
    ]),
    visibility = ["//visibility:public"],
)
