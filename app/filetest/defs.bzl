"""File tests as Bazel tests. All of them share one runner, so a new suite links nothing."""

def lockstep_file_test(name, srcs, runner = Label("//app/filetest"), **kwargs):
    """Runs the .ssa file tests `srcs`. `runner` is a program whose main is file_test_main()."""
    native.sh_test(
        name = name,
        srcs = [runner],
        args = ["$(rootpath %s)" % src for src in srcs],
        data = srcs,
        **kwargs
    )
