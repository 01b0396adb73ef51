// The single changes that the reducer tries. Each may leave the shader invalid, which the reducer then sees.
#pragma once

#include <cstddef>
#include <span>

#include "ir/shader.h"

namespace lockstep::fuzz {

struct Site {
  Shader& shader;
  Instr& instr;
  size_t variant;            // Which source, region or constant.
  bool is_portable = false;  // Results go to buffers, since a compute shader of Vulkan has no outputs.

  Function& function() const { return instr.region()->function(); }
};

// Returns false if there is no such variant.
using Edit = bool (*)(const Site&);

// Those that remove much at once, and all of them.
std::span<const Edit> coarse_edits();
std::span<const Edit> all_edits();

}  // namespace lockstep::fuzz
