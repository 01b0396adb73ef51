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
  // Specialisation constants that a size depends on and no pin names, and those of them that a proof can leave unknown.
  std::set<uint32_t> size_constants;
  std::set<uint32_t> free_constants;
  std::string obstacle;
};

// Fails if an assumption names nothing in `before`, does not fit its type, or contradicts another.
Result<Assumed> review_assumptions(const Shader& before, const Shader& after, const Assumptions& assumptions);

}  // namespace lockstep::smt
