"""Moves programs and libraries between the two configurations, whatever the command line asked for."""

load("@lockstep_toolchain//:cc_symbols.bzl", "CcInfo", "cc_common")
load("@lockstep_toolchain//:paths.bzl", "PREFIX")

_FEATURES = "//command_line_option:features"

def _plain(settings, _):
    return {_FEATURES: [name for name in settings[_FEATURES] if name != "sanitize"]}

def _sanitize(settings, attr):
    return {_FEATURES: _plain(settings, attr)[_FEATURES] + ["sanitize"]}

_plain_transition = transition(implementation = _plain, inputs = [_FEATURES], outputs = [_FEATURES])

_sanitize_transition = transition(implementation = _sanitize, inputs = [_FEATURES], outputs = [_FEATURES])

def forward_program(ctx):
    """Implements a rule that is its attribute `program`, in the configuration of that attribute's transition."""
    program = ctx.attr.program[0]
    output = ctx.actions.declare_file(ctx.label.name)
    ctx.actions.symlink(output = output, target_file = ctx.executable.program, is_executable = True)
    providers = [DefaultInfo(executable = output, runfiles = program[DefaultInfo].default_runfiles)]
    if RunEnvironmentInfo in program:
        providers.append(program[RunEnvironmentInfo])
    return providers

_ATTRS = {"program": attr.label(cfg = _sanitize_transition, executable = True, mandatory = True)}

sanitized_binary = rule(implementation = forward_program, attrs = _ATTRS, executable = True)

sanitized_test = rule(implementation = forward_program, attrs = _ATTRS, test = True)

def _objects(inputs):
    return [file for each in inputs for library in each.libraries for file in library.pic_objects or library.objects or []]

# One object of all `inputs`, in which what `twins` also define is local.
def _merge(ctx, inputs, twins):
    merged = ctx.actions.declare_file(ctx.label.name + ".o")
    ctx.actions.run_shell(
        inputs = _objects(inputs) + _objects(twins),
        outputs = [merged],
        command = """set -eo pipefail
            llvm-nm --extern-only --defined-only --just-symbol-name $3 | grep '^_Z' >"$1.names"
            ld.lld -r -o "$1" $2
            llvm-objcopy --localize-symbols="$1.names" "$1"
            rm "$1.names"
        """,
        arguments = [merged.path] + [" ".join([file.path for file in _objects(each)]) for each in (inputs, twins)],
        env = {"PATH": PREFIX + "/bin:/usr/bin:/bin"},
        mnemonic = "MergeInstrumented",
    )
    return cc_common.create_linker_input(
        owner = ctx.label,
        user_link_flags = depset([merged.path] + [flag for each in inputs for flag in each.user_link_flags]),
        additional_inputs = depset([merged]),
    )

def _partly_plain(ctx):
    def inputs_of(targets):
        return cc_common.merge_cc_infos(cc_infos = [target[CcInfo] for target in targets]).linking_context.linker_inputs.to_list()

    def is_ours(each):
        return each.owner.workspace_name == Label("//:BUILD").workspace_name

    def is_in(each, packages):
        return is_ours(each) and any([(each.owner.package + "/").startswith(package + "/") for package in packages])

    inputs = [each for each in inputs_of(ctx.attr.deps) if not is_in(each, ctx.attr.plain_packages)]
    plain = [each for each in inputs_of(ctx.attr.plain_deps) if is_in(each, ctx.attr.plain_packages)]

    # The IR is linked twice: instrumented for the passes, and plain for the plain packages.
    twins = [each for each in inputs_of(ctx.attr.plain_deps) if is_in(each, ["ir"]) and not is_in(each, ctx.attr.plain_packages)]
    if plain and twins:
        merged = [each for each in inputs if _objects([each])]
        inputs = [_merge(ctx, merged, twins)] + [each for each in inputs if not _objects([each])] + twins
    return CcInfo(linking_context = cc_common.create_linking_context(linker_inputs = depset(inputs + plain)))

partly_plain_library = rule(
    implementation = _partly_plain,
    doc = "Links like `deps`, but takes Lockstep's `plain_packages` from the plain configuration.",
    attrs = {
        "deps": attr.label_list(providers = [CcInfo]),
        "plain_deps": attr.label_list(cfg = _plain_transition, doc = "The same as `deps`."),
        "plain_packages": attr.string_list(doc = "With their subpackages."),
    },
)
