exports_files([
    "LICENSE",
    "MODULE.bazel",
    "README.md",
])

# What .ci/run also runs under ASan and UBSan.
test_suite(
    name = "sanitized_tests",
    tags = ["manual"],
    tests = [
        "//tests/rules:rules_test_sanitized",
        "//tests/text:text_test_sanitized",
    ],
)
