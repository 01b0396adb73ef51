"""rules_cc's three rules with Lockstep's warnings and precompiled headers."""

load("@lockstep_toolchain//:cc_symbols.bzl", "cc_binary", "cc_library", "cc_test")
load("@lockstep_toolchain//:paths.bzl", "PREFIX")
load(":flags.bzl", "WARNINGS")
load(":own_toolchain.bzl", "own_binary", "own_library")
load(":sanitized.bzl", "sanitized_test")

# Tests find spirv-opt, glslangValidator and afl-fuzz on PATH, and lavapipe is their Vulkan driver.
TEST_ENV = {
    "PATH": PREFIX + "/bin:/usr/bin:/bin",
    "VK_DRIVER_FILES": PREFIX + "/share/vulkan/icd.d/lvp_icd.x86_64.json",
}

# The same, with the toolchain's Python.
PYTHON_ENV = TEST_ENV | {"PATH": PREFIX + "/python/bin:" + TEST_ENV["PATH"]}

# #embed looks in the working directory, which is not our top when we are another workspace's dependency.
_ROOT = Label("//:BUILD").workspace_root
_EMBED = ["--embed-dir=" + _ROOT] if _ROOT else []

def _is_foreign():
    return native.repository_name() != "@" + Label("//:BUILD").workspace_name

# With `layering_check`, a file includes only the headers of its direct dependencies. Other workspaces are not held to that.
def _features(more):
    if "-layering_check" in more or _is_foreign():
        return ["pch"] + more
    return ["pch", "layering_check"] + more

# As a dependency we register no toolchain. Each way into our code then switches to ours: a program, or another
# workspace's library.
def lockstep_library(name, copts = [], features = [], **kwargs):
    kwargs.update(name = name, copts = WARNINGS + _EMBED + copts, features = _features(features), linkstatic = True)
    if _ROOT and _is_foreign():
        own_library(cc_library, **kwargs)
    else:
        cc_library(**kwargs)

def lockstep_binary(name, copts = [], features = [], **kwargs):
    kwargs.update(name = name, copts = WARNINGS + copts, features = _features(features))
    if _ROOT:
        own_binary(cc_binary, **kwargs)
    else:
        cc_binary(**kwargs)

def lockstep_test(name, copts = [], features = [], deps = [], env = {}, **kwargs):
    """A GoogleTest suite, and NAME_sanitized, the same under ASan and UBSan, which runs only when named."""
    cc_test(
        name = name,
        copts = WARNINGS + copts,
        features = _features(["pch_gtest"] + features),
        deps = deps + [Label("@lockstep_toolchain//:gtest_main")],
        env = TEST_ENV | env,
        linkstatic = True,
        **kwargs
    )
    sanitized_test(name = name + "_sanitized", program = name, size = "large", tags = ["manual"])
