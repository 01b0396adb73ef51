"""Rebuilds a program in the instrumented configuration, whatever the command line asked for."""

_FEATURES = "//command_line_option:features"

def _sanitize(settings, _):
    return {_FEATURES: [name for name in settings[_FEATURES] if name != "sanitize"] + ["sanitize"]}

_sanitize_transition = transition(implementation = _sanitize, inputs = [_FEATURES], outputs = [_FEATURES])

def _sanitized(ctx):
    program = ctx.attr.program[0]
    output = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = output, target_file = ctx.executable.program, is_executable = True)
    providers = [DefaultInfo(executable = output, runfiles = program[DefaultInfo].default_runfiles)]
    if RunEnvironmentInfo in program:
        providers.append(program[RunEnvironmentInfo])
    return providers

_ATTRS = {"program": attr.label(cfg = _sanitize_transition, executable = True, mandatory = True)}

sanitized_binary = rule(implementation = _sanitized, attrs = _ATTRS, executable = True)

sanitized_test = rule(implementation = _sanitized, attrs = _ATTRS, test = True)
