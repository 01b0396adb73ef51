// The rules that every shader obeys. The interpreter, the passes and the checker take them for granted.
#pragma once

#include <optional>
#include <string>

#include "ir/shader.h"
#include "support/result.h"

namespace lockstep {

// A broken rule. It points to the narrowest thing that is at fault.
struct Violation {
  std::string message;
  const Function* function = nullptr;
  const Instr* instr = nullptr;
  const Variable* variable = nullptr;
};

std::optional<Violation> find_violation(const Shader& shader);
// The same as an error: "FILE:LINE:COLUMN: fadd %x in main: ...".
Result<> validate(const Shader& shader);

}  // namespace lockstep
