load("@lockstep_toolchain//:paths.bzl", "PREFIX")

genrule(
    name = "tarball",
    srcs = [
        "LockstepConfig.cmake",
        "LockstepConfigVersion.cmake",
        "defs.bzl",
        "pack.sh",
        "tarball.BUILD",
        "//:CHANGELOG.md",
        "//tools/bazel:tool_tests",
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

exports_files(["notes"])
