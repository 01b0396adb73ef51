// Finds every way to give types to a rule, from the opcodes' signatures.
#pragma once

#include <string_view>
#include <vector>

#include "passes/rules/rule.h"

namespace lockstep::rules {

// The signature of an opcode that rules may use, or nothing. The letter `m` is a ballot or a lane mask.
std::string_view signature_of(Op op);

Result<std::vector<Typing>> infer_typings(const Rule& rule);

}  // namespace lockstep::rules
