// GLSL and HLSL to SPIR-V for Vulkan. docs/source.md says how a source is read.
#pragma once

#include <array>
#include <cstdint>
#include <span>

#include "ir/source/source.h"
#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep::source {

// What has no place in the source takes the one that its name has in `partner`, a valid module, if there is one.
Result<spirv::Words> compile(const Source& source, const Options& options = {}, std::span<const uint32_t> partner = {});

// GLSL for Vulkan 1.1 and that minor version of SPIR-V, in one run of glslang and without line numbers.
Result<spirv::Words> compile_plainly(const Source& source, int spirv_version);

// Two shaders that will be compared: in one dialect and for one target where they allow it, and with one place for
// each name.
std::array<Result<spirv::Words>, 2> compile_alike(const Source& before, const Source& after, const Options& options);

}  // namespace lockstep::source
