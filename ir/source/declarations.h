// What OpenGL's declarations say that glslang drops on the way to Vulkan's SPIR-V, read from the preprocessed text.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>

#include "ir/source/tokens.h"
#include "support/result.h"

namespace lockstep::source {

struct Declarations {
  struct Uniform {
    std::optional<uint32_t> location;
    std::optional<uint32_t> offset;  // Of an atomic counter.
    // What else bears on its value, as written: an initialiser, an external sampler, a location that is computed.
    // Two shaders must agree on it.
    std::string traits;
  };

  // Those outside blocks; also gl_FragCoord if it is used, whose origin is a trait.
  std::map<std::string, Uniform, std::less<>> uniforms;
  // Blocks with the layout `shared`, which is the default, or `packed`: the application asks for offsets by name.
  std::set<std::string, std::less<>> blocks_without_layout;
};

// `tokens` are those of a shader that compiles, without its directives.
Result<Declarations> read_declarations(Tokens tokens);

}  // namespace lockstep::source
