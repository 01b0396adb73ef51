// What a verdict takes for granted about the inputs.
#pragma once

#include <set>
#include <string>
#include <vector>

#include "ir/contract.h"
#include "ir/shader.h"
#include "support/result.h"

namespace lockstep::smt {

struct Assumed {
  std::vector<std::string> words;
  // Specialisation constants that are pinned, but size no array: a proof can leave those unknown.
  std::set<uint32_t> free_constants;
  std::string obstacle;
};

// Fails if an assumption names nothing in `before`, does not fit its type, or contradicts another.
Result<Assumed> review_assumptions(const Shader& before, const Shader& after, const Assumptions& assumptions);

}  // namespace lockstep::smt
