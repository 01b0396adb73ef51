# @lockstep_toolchain. The prefix's clang always sees the prefix's headers, so a library here is only its link flags.
load(":cc_symbols.bzl", "cc_library", "cc_toolchain")
load(":paths.bzl", "PREFIX")
load("{cc_toolchain.bzl}", "cc_toolchain_config")

package(default_visibility = ["//visibility:public"])

[cc_library(
    name = name,
    linkopts = ["-l" + library for library in libraries],
) for name, libraries in {
    "benchmark": ["benchmark"],
    "cli11": [],
    "crypto": ["crypto"],
    "glslang": [
        "glslang",
        "glslang-default-resource-limits",
    ],
    "gtest": ["gtest"],
    "gtest_main": [
        "gtest_main",
        "gtest",
    ],
    "json": [],
    "spirv_headers": [],
    "spirv_tools": ["SPIRV-Tools"],
    "utfcpp": [],
    "vulkan": ["vulkan"],
    "z3": ["z3"],
}.items()]

cc_library(
    name = "stb",
    hdrs = ["extras/stb/stb_image.h"],
    includes = ["extras"],
)

[alias(
    name = name,
    actual = path,
) for name, path in {
    "afl-fuzz": "bin/afl-fuzz",
    "afl_driver": "afl/libAFLDriver.a",
    "afl_runtime": "afl/afl-compiler-rt.o",
    "glslangValidator": "bin/glslangValidator",
    "lavapipe_icd": "icd/lvp_icd.x86_64.json",
    "llvm-symbolizer": "bin/llvm-symbolizer",
    "spirv-as": "bin/spirv-as",
    "spirv-dis": "bin/spirv-dis",
    "spirv-opt": "bin/spirv-opt",
    "spirv-val": "bin/spirv-val",
}.items()]

filegroup(name = "nothing")

cc_toolchain_config(
    name = "config",
    pch = "{pch}",
    pch_gtest = "{pch_gtest}",
    pch_sanitize = "{pch_sanitize}",
    prefix = PREFIX,
)

cc_toolchain(
    name = "clang",
    all_files = "module.modulemap",
    compiler_files = "module.modulemap",
    dwp_files = ":nothing",
    linker_files = ":nothing",
    module_map = "module.modulemap",
    objcopy_files = ":nothing",
    strip_files = ":nothing",
    toolchain_config = ":config",
)

toolchain(
    name = "cc_toolchain",
    toolchain = ":clang",
    toolchain_type = "@bazel_tools//tools/cpp:toolchain_type",
)

filegroup(
    name = "spirv_grammars",
    srcs = [
        "spirv/extinst.glsl.std.450.grammar.json",
        "spirv/spirv.core.grammar.json",
    ],
)
