"""Repository rules over the prefix that tools/toolchain/install fills."""

load(":flags.bzl", "COMPILE_FLAGS", "PLAIN_FLAGS", "SANITIZE_FLAGS")

_ENVIRON = ["HOME", "LOCKSTEP_PREFIX", "XDG_CACHE_HOME"]

def _run(ctx, arguments):
    result = ctx.execute(arguments, timeout = 3600)
    if result.return_code != 0:
        fail(result.stderr)
    return result.stdout.strip()

def _prefix(ctx):
    """Returns the toolchain's directory, installing it if a plain `bazel` got here first."""
    ctx.watch(Label("//tools/toolchain:conda.lock.txt"))
    ctx.watch(Label("//tools/toolchain:extras.txt"))
    script = 'source "$0" && use_toolchain && cd "$LOCKSTEP_PREFIX" && pwd'
    return _run(ctx, ["bash", "-c", script, ctx.path(Label("//tools/toolchain:env.sh"))])

def _precompile(ctx, prefix, header, flags):
    ctx.report_progress("precompiling " + header)
    script = ctx.path(Label("//tools/toolchain:precompile"))
    source = ctx.path(Label("//tools/toolchain:" + header))
    return _run(ctx, ["bash", script, prefix, source] + COMPILE_FLAGS + flags)

def _module_map(ctx, prefix):
    """For `layering_check`, which refuses a header that is in no module: all of the toolchain's are in one."""
    script = 'cd "$0" && find -L include lib/clang/*/include lib/gcc/*/*/include */sysroot/usr/include -type f | sort'
    headers = ['  textual header "%s/%s"\n' % (prefix, path) for path in _run(ctx, ["bash", "-c", script, prefix]).splitlines()]
    return 'module "crosstool" [system] {\n%s}\n' % "".join(headers)

_RULES = ["cc_binary", "cc_library", "cc_test", "cc_toolchain"]
_CONFIGURING = ["feature", "flag_group", "flag_set", "tool_path", "with_feature_set"]

# Where each name of cc_symbols.bzl comes from. Bazel 7 has some built in, and Bazel 9 has none.
_SYMBOLS_OF_BAZEL_7 = {
    "": ["CcInfo", "CcToolchainConfigInfo", "cc_common"],
    "@bazel_tools//tools/build_defs/cc:action_names.bzl": ["ACTION_NAMES"],
    "@bazel_tools//tools/cpp:cc_toolchain_config_lib.bzl": _CONFIGURING,
    "@lockstep_rules_cc//cc:defs.bzl": _RULES,
}
_SYMBOLS = {
    "@rules_cc//cc/common:cc_common.bzl": ["cc_common"],
    "@rules_cc//cc/common:cc_info.bzl": ["CcInfo"],
    "@rules_cc//cc/toolchains:cc_toolchain.bzl": ["cc_toolchain"],
    "@rules_cc//cc/toolchains:cc_toolchain_config_info.bzl": ["CcToolchainConfigInfo"],
    "@rules_cc//cc:action_names.bzl": ["ACTION_NAMES"],
    "@rules_cc//cc:cc_binary.bzl": ["cc_binary"],
    "@rules_cc//cc:cc_library.bzl": ["cc_library"],
    "@rules_cc//cc:cc_test.bzl": ["cc_test"],
    "@rules_cc//cc:cc_toolchain_config_lib.bzl": _CONFIGURING,
}

def _write_cc_symbols(ctx):
    loads, exports, built_in = "", "", ""
    for file, names in (_SYMBOLS_OF_BAZEL_7 if native.bazel_version.startswith("7.") else _SYMBOLS).items():
        for name in names:
            loads += 'load("%s", _%s = "%s")\n' % (file or ":built_in.bzl", name, name if file else "own_" + name)
            exports += "%s = _%s\n" % (name, name)
            built_in += "" if file else "own_%s = %s\n" % (name, name)
    ctx.file("built_in.bzl", built_in)
    ctx.file("cc_symbols.bzl", loads + exports)

def _toolchain_repository(ctx):
    prefix = _prefix(ctx)
    for directory in ["bin", "lib"]:
        ctx.symlink(prefix + "/" + directory, directory)
    ctx.symlink(prefix + "/debian/usr/lib/afl", "afl")
    ctx.symlink(prefix + "/share/vulkan/icd.d", "icd")
    ctx.symlink(prefix + "/include/spirv/unified1", "spirv")
    ctx.symlink(prefix + "/extras/usr/include/stb", "extras/stb")
    ctx.file("paths.bzl", "PREFIX = %r\n" % prefix)
    _write_cc_symbols(ctx)
    ctx.file("module.modulemap", _module_map(ctx, prefix))
    ctx.template("BUILD", Label(":toolchain.BUILD"), {
        "{cc_toolchain.bzl}": str(Label(":cc_toolchain.bzl")),
        "{pch_gtest}": _precompile(ctx, prefix, "gtest_pch.h", PLAIN_FLAGS),
        "{pch_sanitize}": _precompile(ctx, prefix, "standard_pch.h", SANITIZE_FLAGS),
        "{pch}": _precompile(ctx, prefix, "standard_pch.h", PLAIN_FLAGS),
    })

toolchain_repository = repository_rule(implementation = _toolchain_repository, environ = _ENVIRON, local = True)

def _debian_repository(ctx):
    for entry in ctx.path(_prefix(ctx) + "/debian/usr/share/bazel/" + ctx.attr.directory).readdir():
        if not entry.basename.startswith("WORKSPACE"):
            ctx.symlink(entry, entry.basename)

debian_repository = repository_rule(
    implementation = _debian_repository,
    attrs = {"directory": attr.string(mandatory = True)},
    environ = _ENVIRON,
)

def _python_stand_in(ctx):
    forward = "def {0}(**kwargs):\n    native.{0}(**kwargs)\n"
    ctx.file("python/BUILD")
    ctx.file("python/defs.bzl", "\n".join([forward.format(name) for name in ["py_binary", "py_library", "py_test"]]))

python_stand_in = repository_rule(
    implementation = _python_stand_in,
    doc = "Bazel's own tools load rules_python even in a build without Python.",
)
