"""The macros that other workspaces use. With tools/bazel/setup.bzl, this is Lockstep's public Bazel interface.

docs/bazel.md is the tutorial. `under_test` is the label of a `lockstep_pass`, or the bare name of a built-in pass.
"""

load("//app/filetest:defs.bzl", "lockstep_file_test")
load("//tools/bazel:cc.bzl", "TEST_ENV", "lockstep_binary", "lockstep_library")
load("//tools/bazel:fuzz.bzl", "REFEREES", "lockstep_afl_mutator", "lockstep_fuzz_target")
load("//tools/bazel:tool_tests.bzl", "audit_test", "tool_test")

_TOOL = Label("//app/cli:lockstep")

_REGISTRATION = """#include "passes/registry.h"
namespace lockstep::passes {{
Pass {0}_pass();
void add_linked_passes(std::vector<Pass>& passes) {{ passes.push_back({0}_pass()); }}
}}
"""

def lockstep_pass(name, srcs, deps = [], copts = [], visibility = None, **kwargs):
    """Builds the pass that `lockstep::passes::Pass NAME_pass()` in `srcs` returns; its `.name` is NAME too.

    NAME_tool is the whole `lockstep` program with this pass added.
    """
    native.genrule(
        name = name + "_registration",
        outs = [name + "_registration.cc"],
        cmd = "cat >$@ <<'END'\n%sEND" % _REGISTRATION.format(name),
    )
    lockstep_library(
        name = name,
        srcs = srcs + [name + "_registration.cc"],
        copts = ["-Wno-error"] + copts,
        deps = deps + [Label("//:pass_api")],
        features = ["-layering_check"] + kwargs.pop("features", []),
        alwayslink = True,
        visibility = visibility,
        **kwargs
    )
    lockstep_binary(name = name + "_tool", deps = [name, Label("//app/cli:main")], visibility = visibility)

def _is_built_in(under_test):
    return ":" not in under_test and "/" not in under_test

def _name_of(under_test):
    return native.package_relative_label(under_test).name

def _tool_of(under_test):
    return _TOOL if _is_built_in(under_test) else "%s_tool" % native.package_relative_label(under_test)

def _tool_test(name, action, tool, srcs, own_env = {}, own_data = [], env = {}, data = [], **kwargs):
    tool_test(name, action, tool, srcs, TEST_ENV | env | own_env, own_data + data, **kwargs)

def lockstep_pass_test(name, under_test, srcs = [], corpus = [], **kwargs):
    """Runs and proves the file tests `srcs`, and proves what the pass does to each shader of `corpus`."""
    if not srcs and not corpus:
        fail("%s has neither srcs nor a corpus" % name)
    tests = []
    if srcs:
        runner = Label("//app/filetest")
        if not _is_built_in(under_test):
            runner = name + "_runner"
            lockstep_binary(name = runner, deps = [under_test, Label("//app/filetest:main")], testonly = True)
        lockstep_file_test(name = name + "_file_tests", srcs = srcs, runner = runner, **kwargs)
        tests.append(name + "_file_tests")
    if corpus:
        _tool_test(name + "_corpus", "corpus", _tool_of(under_test), corpus, {"PASS": _name_of(under_test)}, **kwargs)
        tests.append(name + "_corpus")
    native.test_suite(name = name, tests = tests)

def lockstep_fuzz_test(name, under_test, seconds = 30, corpus = [], **kwargs):
    """Fuzzes the pass under libFuzzer (NAME_libfuzzer) and AFL++ (NAME_afl), starting from `corpus`."""
    engines = [Label("//fuzz:engines")]
    if not _is_built_in(under_test):
        engines = [name + "_target", name + "_mutator.so"]
        lockstep_fuzz_target(name = engines[0], deps = [under_test, Label("//fuzz/targets:entry")], plain_packages = REFEREES, testonly = True)
        lockstep_afl_mutator(name = engines[1], deps = [under_test, Label("//fuzz/targets:mutator")], testonly = True)
    paths = " ".join(["$(rootpaths %s)" % engine for engine in engines])
    for engine in ["libfuzzer", "afl"]:
        env = {"ENGINE": engine, "ENGINES": paths, "PASS": _name_of(under_test), "TIME": str(seconds)}
        _tool_test(name + "_" + engine, "fuzz", _tool_of(under_test), corpus, env, engines, **kwargs)
    native.test_suite(name = name, tests = [name + "_libfuzzer", name + "_afl"])

def lockstep_rules_test(name, srcs, **kwargs):
    """Proves every rule of the rule files `srcs`."""
    _tool_test(name, "rules", _TOOL, srcs, **kwargs)

def lockstep_audit_test(name, srcs, compiler = "", strict = False, known_findings = None, data = [], env = {}, **kwargs):
    """Audits `compiler`, a command with {in} and {out}, on the shaders `srcs`. Honours `shard_count`.

    A program that you build goes in `data`, and in the command as $(rootpath LABEL).
    """
    audit_test(name, _TOOL, srcs, compiler, strict, known_findings, TEST_ENV | env, data, **kwargs)
