load("//tools/bazel:fuzz.bzl", "lockstep_replay_test")

# One test for each mode of the fuzz target: the seeds, and what `lockstep fuzz --keep` has put in that mode's folder.
[lockstep_replay_test(
    name = mode + "_test",
    corpus = seeds + glob(
        [folder + "/*"],
        allow_empty = True,
    ),
    env = {
        "LOCKSTEP_FUZZ_MODE": mode,
        "LOCKSTEP_FUZZ_THOROUGH": thorough,
    },
    target = "//fuzz:whole",
) for mode, folder, seeds, thorough in [
    (
        "passes",
        "passes",
        ["//corpus/seeds"],
        "1",
    ),
    (
        "pipelines",
        "passes",
        ["//corpus/seeds"],
        "",
    ),
    (
        "prover",
        "passes",
        ["//corpus/seeds"],
        "",
    ),
    ("checker", "checker", [], "1"),
    ("mutants", "mutants", [], "1"),
    (
        "export",
        "export",
        ["//corpus/seeds"],
        "1",
    ),
    (
        "text",
        "text",
        ["//corpus/seeds"],
        "",
    ),
    ("import", "import", [], ""),
    (
        "rules",
        "rules",
        ["//passes/rules:algebraic.rules"],
        "",
    ),
    ("inputs", "inputs", [], ""),
    ("options", "options", [], ""),
]]
