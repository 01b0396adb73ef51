"""File tests as Bazel tests. All of them share one runner, so a new suite links nothing."""

load("//tools/bazel:script_test.bzl", "script_test")

def lockstep_file_test(name, srcs, runner = Label("//app/filetest"), **kwargs):
    """Runs the .ssa file tests `srcs`. `runner` is a program whose main is file_test_main()."""
    script_test(
        name = name,
        program = runner,
        args = ["$(rootpath %s)" % src for src in srcs],
        srcs = srcs,
        **kwargs
    )
