"""Moves programs and libraries between the two configurations, whatever the command line asked for."""

_FEATURES = "//command_line_option:features"

def _plain(settings, _):
    return {_FEATURES: [name for name in settings[_FEATURES] if name != "sanitize"]}

def _sanitize(settings, attr):
    return {_FEATURES: _plain(settings, attr)[_FEATURES] + ["sanitize"]}

_plain_transition = transition(implementation = _plain, inputs = [_FEATURES], outputs = [_FEATURES])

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

def _partly_plain(ctx):
    def inputs_of(targets):
        return cc_common.merge_cc_infos(cc_infos = [target[CcInfo] for target in targets]).linking_context.linker_inputs.to_list()

    def is_plain(owner):
        return owner.workspace_name == Label("//:BUILD").workspace_name and any([
            (owner.package + "/").startswith(package + "/")
            for package in ctx.attr.plain_packages
        ])

    inputs = [each for each in inputs_of(ctx.attr.deps) if not is_plain(each.owner)]
    inputs += [each for each in inputs_of(ctx.attr.plain_deps) if is_plain(each.owner)]
    return CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset(inputs)))

partly_plain_library = rule(
    implementation = _partly_plain,
    doc = "Links like `deps`, but takes Lockstep's `plain_packages` from the plain configuration.",
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "plain_deps": attr.label_list(cfg = _plain_transition, doc = "The same as `deps`."),
        "plain_packages": attr.string_list(doc = "With their subpackages."),
    },
)
