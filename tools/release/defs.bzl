"""The macros of Lockstep's tarball. They run the program that it holds, and compile nothing."""

load("//tools/bazel:tool_tests.bzl", "audit_test", "tool_test")

_TOOL = Label("//:lockstep")

def lockstep_rules_test(name, srcs, env = {}, **kwargs):
    """Proves every rule of the rule files `srcs`."""
    tool_test(name, "rules", _TOOL, srcs, env, **kwargs)

def lockstep_audit_test(name, srcs, compiler = "", strict = False, known_findings = None, data = [], env = {}, **kwargs):
    """Audits `compiler`, a command with {in} and {out}, on the shaders `srcs`. Honours `shard_count`.

    A program that you build goes in `data`, and in the command as $(rootpath LABEL).
    """
    audit_test(name, _TOOL, srcs, compiler, strict, known_findings, env, data, **kwargs)

def _needs_source(name, **_):
    fail("%s: a pass is built against Lockstep's source, and this module is its tarball; see docs/bazel.md there" % name)

lockstep_pass = _needs_source
lockstep_pass_test = _needs_source
lockstep_fuzz_test = _needs_source
