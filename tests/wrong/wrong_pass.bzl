"""Builds a deliberately wrong pass from the source of the real one, so that neither holds a copy or a switch."""

load("//tools/bazel:cc.bzl", "lockstep_library")

# An edited analysis is linked beside the real one, so what it exports is renamed.
_EXPORTS = {
    "divergence": ["Divergence", "returns_uniform_source"],
    "precision": [
        "PrecisionAnalysis",
        "declares_relaxed_precision",
        "effective_precision",
        "has_narrow_form",
        "is_comparison",
        "on_integers",
        "signedness_of",
    ],
}

def _edited_impl(ctx):
    ctx.actions.expand_template(template = ctx.file.src, output = ctx.outputs.out, substitutions = ctx.attr.edits)

_edited = rule(
    implementation = _edited_impl,
    attrs = {"edits": attr.string_dict(), "out": attr.output(), "src": attr.label(allow_single_file = True)},
)

def wrong_pass(name, base, edits, analysis = None):
    """Defines `Pass NAME_pass()`. An edit that no longer matches leaves the pass right, which :wrong_test reports.

    Args:
      name: the variant, as listed in wrong_passes.def.
      base: the real pass.
      edits: from a piece of text in the source to what replaces it.
      analysis: the analysis to edit instead of the pass, if any.
    """
    sources = {name + ".cc": "//passes:%s.cc" % base}
    renames = ["%s_pass=%s_pass" % (base, name)]
    if analysis:
        sources[name + "_analysis.cc"] = "//ir/analysis:%s.cc" % analysis
        renames += ["%s=%s_%s" % (symbol, name, symbol) for symbol in _EXPORTS[analysis]]
    for out, src in sources.items():
        _edited(name = out + "_edited", src = src, out = out, edits = edits)
    lockstep_library(
        name = name,
        srcs = sources.keys(),
        copts = ["-Wno-unused", "-Wno-unused-parameter"],
        features = ["-layering_check", "-sanitize"],
        local_defines = renames,
        deps = ["//passes"],
    )

def wrong_pass_libraries():
    """The libraries that wrong_pass() has defined so far in this package."""
    return [":" + name for name, target in native.existing_rules().items() if target["kind"] == "cc_library"]
