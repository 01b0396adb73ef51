"""A test that runs one program. Unlike sh_test it is in every version of Bazel, and needs no module and no toolchain."""

def _script_test(ctx):
    program = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = program, target_file = ctx.executable.program, is_executable = True)
    listing = ctx.actions.declare_file(ctx.label.name + ".list")
    ctx.actions.write(listing, "".join([file.short_path + "\n" for file in ctx.files.srcs]))

    targets = ctx.attr.srcs + ctx.attr.data + ctx.attr.deps + [ctx.attr.program]
    runfiles = ctx.runfiles([listing], transitive_files = depset(transitive = [each[DefaultInfo].files for each in targets]))
    env = {
        name: ctx.expand_make_variables("env", ctx.expand_location(value, ctx.attr.data), {})
        for name, value in ctx.attr.env.items()
    }
    return [
        DefaultInfo(executable = program, runfiles = runfiles.merge_all([each[DefaultInfo].default_runfiles for each in targets])),
        RunEnvironmentInfo(environment = env | {"LIST": listing.short_path}, inherited_environment = ctx.attr.env_inherit),
    ]

script_test = rule(
    implementation = _script_test,
    attrs = {
        "data": attr.label_list(allow_files = True),
        "deps": attr.label_list(doc = "Like `data`."),
        "env": attr.string_dict(doc = "$(rootpath LABEL) and its like are expanded."),
        "env_inherit": attr.string_list(),
        "program": attr.label(allow_files = True, cfg = "target", executable = True, mandatory = True),
        "srcs": attr.label_list(allow_files = True, doc = "Their paths are the lines of the file $LIST."),
    },
    test = True,
)
