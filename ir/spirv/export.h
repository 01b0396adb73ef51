// The IR to SPIR-V for Vulkan, with the interface intact. See docs/spirv.md.
#pragma once

#include "ir/shader.h"
#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep::spirv {

struct ExportOptions {
  // Writes values into Function variables instead of phis, as a front end does, which leaves an optimiser more to do.
  bool like_front_end = false;
};

// `shader` must be valid, and so is the result. What SPIR-V cannot express is `unsupported`, by name.
//
// A kUniform variable becomes a read-only storage buffer, unless it has the attribute "spirv.uniform_block". Unless
// the shader leaves them open, the module asks for denormals to be preserved and for maximal reconvergence.
Result<Words> export_module(const Shader& shader, const ExportOptions& options = {});

// Without the freedoms that export gives up: the assertions of loops, the accuracy of a formula that it writes out, a
// rounding that one conversion fixes for all, unused
// divisions, and being invalid for Vulkan.
Shader as_exported(const Shader& shader);

}  // namespace lockstep::spirv
