// Gives one of Mesa's rules its verdict.
#pragma once

#include <string>

#include "app/prove/mesa/rule_file.h"
#include "app/prove/prove.h"

namespace lockstep::prove {

// What cannot be read is `unsupported`.
Outcome prove_mesa_rule(const MesaRule& rule, const std::string& file, const smt::CheckOptions& options);

}  // namespace lockstep::prove
