"""The C++ toolchain: the prefix's clang and lld, with the features `sanitize`, `layering_check`, `pch` and `pch_gtest`."""

load(
    "@lockstep_toolchain//:cc_symbols.bzl",
    "ACTION_NAMES",
    "CcToolchainConfigInfo",
    "cc_common",
    "feature",
    "flag_group",
    "flag_set",
    "tool_path",
    "with_feature_set",
)
load(":flags.bzl", "COMPILE_FLAGS", "PLAIN_FLAGS", "SANITIZERS", "SANITIZE_FLAGS")

_COMPILE = [ACTION_NAMES.cpp_compile]
_LINK = [ACTION_NAMES.cpp_link_executable, ACTION_NAMES.cpp_link_dynamic_library]

# Bazel does not track headers under these. The whole prefix will not do: it also holds the execution root, so a
# change to one of our own headers would rebuild nothing.
_SYSTEM_FOLDERS = ["bin", "debian", "include", "lib", "share/lockstep", "x86_64-conda-linux-gnu"]

_TOOLS = {
    "ar": "llvm-ar",
    "cpp": "clang-cpp",
    "gcc": "clang++",
    "gcov": "llvm-profdata",
    "ld": "ld.lld",
    "llvm-cov": "llvm-cov",
    "nm": "llvm-nm",
    "objdump": "llvm-objdump",
    "strip": "llvm-strip",
}

def _flags(actions, flags, when = [], unless = []):
    return flag_set(
        actions = actions,
        flag_groups = [flag_group(flags = flags)],
        with_features = [with_feature_set(features = when, not_features = unless)],
    )

# Bazel writes a module map for each target, and shows a compilation only those of its direct dependencies.
_LAYERING = flag_set(
    actions = _COMPILE,
    flag_groups = [
        flag_group(flags = ["-Wprivate-header", "-fmodule-name=%{module_name}", "-fmodule-map-file=%{module_map_file}"]),
        flag_group(flags = ["-fmodule-map-file=%{dependent_module_map_files}"], iterate_over = "dependent_module_map_files"),
    ],
)

def _cc_toolchain_config(ctx):
    flag_sets = [
        _flags(_COMPILE, COMPILE_FLAGS),
        _flags(_COMPILE, PLAIN_FLAGS, unless = ["sanitize"]),
        _flags(_COMPILE, SANITIZE_FLAGS, when = ["sanitize"]),
        _flags(_COMPILE, ["-include-pch", ctx.attr.pch], when = ["pch"], unless = ["sanitize", "pch_gtest"]),
        _flags(_COMPILE, ["-include-pch", ctx.attr.pch_gtest], when = ["pch_gtest"], unless = ["sanitize"]),
        _flags(_COMPILE, ["-include-pch", ctx.attr.pch_sanitize], when = ["pch", "sanitize"]),
        _flags(_LINK, ["-fuse-ld=lld", "-pthread", "-Wl,--as-needed"]),

        # In the release's tarball, programs find their libraries from bin/ and bin/engines/.
        _flags(_LINK, ["-Wl,-rpath,$ORIGIN/../lib:$ORIGIN/../../lib:" + ctx.attr.prefix + "/lib"]),
        _flags(_LINK, SANITIZERS + ["-fsanitize-link-c++-runtime"], when = ["sanitize"]),
    ]
    return cc_common.create_cc_toolchain_config_info(
        ctx = ctx,
        toolchain_identifier = "lockstep-clang",
        compiler = "clang",
        target_cpu = "k8",
        target_libc = "glibc",
        target_system_name = "x86_64-conda-linux-gnu",
        cxx_builtin_include_directories = [ctx.attr.prefix + "/" + folder for folder in _SYSTEM_FOLDERS],
        tool_paths = [tool_path(name = name, path = ctx.attr.prefix + "/bin/" + tool) for name, tool in _TOOLS.items()],
        features = [
            feature(name = "default_compile_flags", enabled = True, flag_sets = flag_sets),
            feature(name = "supports_start_end_lib", enabled = True),
            feature(name = "sanitize"),
            feature(name = "module_maps", enabled = True),
            feature(name = "layering_check", flag_sets = [_LAYERING]),
            feature(name = "pch"),
            feature(name = "pch_gtest"),
        ],
    )

cc_toolchain_config = rule(
    implementation = _cc_toolchain_config,
    attrs = {name: attr.string(mandatory = True) for name in ["prefix", "pch", "pch_gtest", "pch_sanitize"]},
    provides = [CcToolchainConfigInfo],
)
