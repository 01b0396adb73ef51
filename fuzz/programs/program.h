// A shader in the form in which another compiler meets it. The IR has no composite values, pointers as parameters or
// continue blocks, and optimisers go wrong on just those.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "ir/shader.h"
#include "ir/spirv/binary.h"
#include "support/result.h"

namespace lockstep::fuzz {

struct Program {
  std::optional<Stage> stage;  // Of GLSL. Without one it is SPIR-V assembly.
  std::string text;

  // As a file of it would end: "comp", "frag" or "spvasm".
  std::string_view extension() const;
  static Result<Program> with_extension(std::string_view extension, std::string text);
};

// GLSL is compiled without optimisation or line numbers. The module has not been validated.
Result<spirv::Words> module_of(const Program& program);
// The least --target-env of SPIRV-Tools and glslang that takes the module's version, from "vulkan1.1" on.
std::string_view vulkan_environment(std::span<const uint32_t> module);

}  // namespace lockstep::fuzz
