// Gives locations, bindings and offsets to what a source leaves without, so that matching by place is matching by name.
//
// glslang can invent such numbers too, but in the order of the declarations. Two shaders that declare the same things
// in another order would then differ, and two that read different uniforms could be proved equal.
#pragma once

#include <cstdint>
#include <map>
#include <span>

#include "ir/shader.h"
#include "ir/source/declarations.h"
#include "ir/source/glslang.h"
#include "ir/source/module.h"
#include "support/result.h"

namespace lockstep::source {

// One shader of those that are compared.
struct Side {
  enum class Origin : uint8_t {
    kModule,  // It came as SPIR-V: its places stand, and its names may be gone.
    kVulkan,  // GLSL that gives every place.
    kRelaxed,
    kOpenGl,
    kHlsl,
  };

  Module module;
  Origin origin = Origin::kModule;
  Stage stage = Stage::kCompute;
  std::map<uint32_t, BindingKind> bound = {};  // See Compiled.
  Declarations declarations = {};
  bool is_es = false;
  bool gives_locations = false;  // HLSL with [[vk::location]].
};

// For one shader or for two. `unsupported` where a name cannot be made to mean the same in both.
Result<> place_by_name(std::span<Side> sides);

}  // namespace lockstep::source
