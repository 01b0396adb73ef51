# Who may depend on each layer; docs/architecture.md has the order. With `layering_check`, a file can include only the
# headers of its direct dependencies, so these also say who can see a header.

package_group(
    name = "above_fuzz",
    packages = [
        "//app/...",
        "//tests/...",
        "//tools/...",
    ],
)

package_group(
    name = "above_smt",
    includes = [":above_fuzz"],
    packages = ["//fuzz/..."],
)

# Not the checker: it must not trust a pass, or an analysis that a pass relied on.
package_group(
    name = "pass_side",
    includes = [":above_smt"],
    packages = [
        "//",
        "//passes/...",
    ],
)

package_group(
    name = "above_support",
    includes = [":pass_side"],
    packages = [
        "//ir/...",
        "//smt/...",
    ],
)
