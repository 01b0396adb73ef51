"""Declares a fuzz target once, for libFuzzer and for AFL++. Both engines link the same instrumented objects."""

load(":cc.bzl", "TEST_ENV", "lockstep_binary", "lockstep_library")
load(":sanitized.bzl", "partly_plain_library", "sanitized_binary")
load(":script_test.bzl", "script_test")

_ENGINES = {
    "afl": {"deps": [Label("//tools/bazel/engines:afl_main")], "linkopts": []},
    "libfuzzer": {"deps": [], "linkopts": ["-fsanitize=fuzzer"]},
}

# What only makes inputs for a pass and judges its results. Under the sanitizers that would take four fifths of the time.
REFEREES = ["fuzz", "ir/interp", "ir/semantics", "ir/source", "ir/spirv", "ir/text", "ir/transform", "ir/validate", "smt", "support"]

def lockstep_fuzz_target(name, srcs = [], deps = [], plain_packages = [], corpus = [], env = {}, testonly = False, visibility = None, **kwargs):
    """Makes NAME_libfuzzer and NAME_afl, the filegroup NAME of both, and the test NAME_replay if there is a corpus.

    Args:
      name: the prefix of the targets.
      srcs: sources that define LLVMFuzzerTestOneInput; may be empty if an `alwayslink` dependency does.
      deps: their libraries.
      plain_packages: those of Lockstep that are linked without instrumentation, such as REFEREES.
      corpus: the files that NAME_replay runs under the sanitizers.
      env: the environment of NAME_replay.
      testonly: as for any rule.
      visibility: of the filegroup and the two programs.
      **kwargs: passed on to the library of `srcs`.
    """
    private = {"tags": ["manual"], "testonly": testonly, "visibility": ["//visibility:private"]}
    public = {"testonly": testonly, "visibility": visibility}
    lockstep_library(name = name + "_entry", srcs = srcs, deps = deps, alwayslink = True, **(private | kwargs))
    entry = [name + "_entry"]
    partly_plain_library(name = name + "_code", deps = entry, plain_deps = entry, plain_packages = plain_packages, **private)
    for engine, needs in _ENGINES.items():
        program = name + "_" + engine
        lockstep_binary(
            name = program + "_link",
            deps = [name + "_code"] + needs["deps"] + ([Label("//tools/bazel/engines:unwatched")] if plain_packages else []),
            linkopts = needs["linkopts"],
            **private
        )
        sanitized_binary(name = program, program = program + "_link", **public)
    native.filegroup(name = name, srcs = [name + "_" + engine for engine in _ENGINES], **public)
    if corpus:
        lockstep_replay_test(name = name + "_replay", target = name, corpus = corpus, env = env)

def lockstep_replay_test(name, target, corpus, env = {}, **kwargs):
    """Runs the fuzz target `target` on each file of `corpus`, under the sanitizers."""
    native.filegroup(name = name + "_corpus", srcs = corpus, testonly = True)
    script_test(
        name = name,
        program = Label("//tools/bazel/engines:replay.sh"),
        args = ["$(rootpath %s_libfuzzer)" % target, "$(rootpaths :%s_corpus)" % name],
        data = [target + "_libfuzzer", name + "_corpus"],
        env = TEST_ENV | env,
        **kwargs
    )

def lockstep_afl_mutator(name, deps, **kwargs):
    """Makes an AFL_CUSTOM_MUTATOR_LIBRARY from the LLVMFuzzerCustomMutator and LLVMFuzzerCustomCrossOver in `deps`.

    It is loaded into afl-fuzz itself, so it is built without sanitizers. `name` ends in ".so".
    """
    lockstep_binary(
        name = name,
        deps = [Label("//tools/bazel/engines:afl_mutator")] + deps,
        features = ["-sanitize"],
        linkopts = ["-Wl,-z,defs"],
        linkshared = True,
        **kwargs
    )
