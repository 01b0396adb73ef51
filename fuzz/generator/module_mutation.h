// Changes a SPIR-V module in its own words, past all that the IR can say: decorations, modes, masks and interface
// types.
#pragma once

#include <optional>
#include <string>

#include "ir/spirv/binary.h"
#include "support/random.h"

namespace lockstep::fuzz {

struct ModulePair {
  spirv::Words before;
  spirv::Words after;
  std::string change;  // In words.

  // By the grammar's table, AFTER is no refinement of BEFORE: at all, or if it uses one of these variables, by name.
  bool is_significant = false;
  std::vector<std::string> significant_if_used = {};
};

// BEFORE is `module` after a few changes, and AFTER has one more. Both are valid.
std::optional<ModulePair> mutate_module(const spirv::Words& module, Random& random);

}  // namespace lockstep::fuzz
