// The passes that Lockstep ships, and how the command line names them. The list itself is passes/passes.def.
#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "passes/pass.h"
#include "support/result.h"

namespace lockstep::passes {

// Appends the passes that another workspace links in. The `lockstep_pass` macro defines it; by default it adds none.
void add_linked_passes(std::vector<Pass>& passes);

std::span<const Pass> all_passes();
const Pass* find_pass(std::string_view name, std::span<const Pass> known = all_passes());

// Reads "opt_fsat(through_phis=false),dce". A switch without a value is turned on.
Result<std::vector<Step>> parse_steps(std::string_view text, std::span<const Pass> known = all_passes());

}  // namespace lockstep::passes
