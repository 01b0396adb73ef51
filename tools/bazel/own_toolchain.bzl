"""Builds a target, and all that it depends on, with Lockstep's C++ toolchain, whichever the workspace has registered."""

load("@lockstep_toolchain//:cc_symbols.bzl", "CcInfo")
load(":sanitized.bzl", "forward_program")

_TOOLCHAIN = str(Label("@lockstep_toolchain//:cc_toolchain"))
_TOOLCHAINS = "//command_line_option:extra_toolchains"
_FLAGS = ["//command_line_option:copt", "//command_line_option:cxxopt"]

# Of the extra toolchains, the last wins. A workspace's own language standard would override ours.
def _choose(settings, _):
    chosen = {name: [flag for flag in settings[name] if not flag.startswith("-std=")] for name in _FLAGS}
    return chosen | {_TOOLCHAINS: [each for each in settings[_TOOLCHAINS] or [] if each != _TOOLCHAIN] + [_TOOLCHAIN]}

_own_toolchain = transition(implementation = _choose, inputs = _FLAGS + [_TOOLCHAINS], outputs = _FLAGS + [_TOOLCHAINS])

def _forward_library(ctx):
    library = ctx.attr.actual[0]
    return [library[CcInfo], DefaultInfo(files = library[DefaultInfo].files, runfiles = library[DefaultInfo].default_runfiles)]

_library = rule(implementation = _forward_library, attrs = {"actual": attr.label(cfg = _own_toolchain)}, provides = [CcInfo])

_binary = rule(
    implementation = forward_program,
    attrs = {"program": attr.label(cfg = _own_toolchain, executable = True)},
    executable = True,
)

# Declares the real target under another name, and returns that with the attributes of the one that stands for it.
def _hide(declare, name, kwargs):
    hidden = "built_by_lockstep/" + name
    declare(name = hidden, **(kwargs | {"tags": kwargs.get("tags", []) + ["manual"], "visibility": ["//visibility:private"]}))
    return hidden, {key: kwargs[key] for key in ["tags", "target_compatible_with", "testonly", "visibility"] if key in kwargs}

def own_library(declare, name, **kwargs):
    hidden, common = _hide(declare, name, kwargs)
    _library(name = name, actual = hidden, **common)

def own_binary(declare, name, **kwargs):
    hidden, common = _hide(declare, name, kwargs)
    _binary(name = name, program = hidden, **common)
