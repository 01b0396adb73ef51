// Random valid shaders. Their loops end, their accesses are in bounds, and their lanes do not race.
#pragma once

#include <cstdint>
#include <string_view>

#include "ir/shader.h"

namespace lockstep::fuzz {

struct GenerateOptions {
  // Favour what this pass rewrites, and near misses of it. Any name will do: an unknown pass gets a bit of everything.
  std::string_view pass;
  // Write only what SPIR-V can say, for another compiler.
  bool portable = false;
};

// The same seed and options give the same shader on every platform, within one release.
Shader generate(uint64_t seed, const GenerateOptions& options = {});

}  // namespace lockstep::fuzz
