// Changes one instruction of a shader, as a faulty pass might.
#pragma once

#include <optional>
#include <string>

#include "ir/shader.h"
#include "support/random.h"

namespace lockstep::bench {

struct Flaw {
  std::string_view kind;  // "constant", "opcode", "comparison", "operands", "phi" or "store".
  Shader shader;
  std::string place;  // The instruction as it was.
};

// Each kind is as likely as any other that the shader has a place for.
std::optional<Flaw> add_flaw(const Shader& shader, Random& random);

}  // namespace lockstep::bench
