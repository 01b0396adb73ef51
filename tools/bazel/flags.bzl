"""Compiler flags of the two configurations. Assertions are on in both."""

COMPILE_FLAGS = [
    "-std=c++23",
    "-fPIC",
    # The interpreter computes floats as written; a fused multiply-add would round differently.
    "-ffp-contract=off",
    # For the feature `layering_check`. It does nothing without that, but precompiled headers must agree on it.
    "-fmodules-strict-decluse",
]

PLAIN_FLAGS = ["-O2"]

SANITIZERS = ["-fsanitize=address,undefined", "-fno-sanitize=vptr,function"]

# One instrumented build serves libFuzzer, AFL++ and sanitized tests.
SANITIZE_FLAGS = SANITIZERS + [
    "-O1",
    "-gline-tables-only",
    "-fno-omit-frame-pointer",
    "-fno-sanitize-recover=all",
    # No sanitizer sees a read of an empty optional, or of a vector within its capacity.
    "-D_GLIBCXX_ASSERTIONS",
    "-fsanitize=fuzzer-no-link",
    # Only byte mutators use the operands of comparisons, and tracing them costs a third of the time.
    "-fno-sanitize-coverage=trace-cmp,indirect-calls,stack-depth",
]

WARNINGS = [
    "-Wall",
    "-Wextra",
    "-Werror",
    "-Wno-missing-field-initializers",
    "-Wno-missing-designated-field-initializers",
]
