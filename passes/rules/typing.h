// Finds every way to give types to a rule, from the opcodes' signatures.
#pragma once

#include <string_view>
#include <vector>

#include "passes/rules/rule.h"

namespace lockstep::rules {

// The signature of an opcode that rules may use, or nothing. The letter `m` is a ballot or a lane mask.
std::string_view signature_of(Op op);

// What a node asks of one of its sources, or gives. For an opcode of the IR, this is its letter, mask aside.
formulas::Shape source_shape(const Node& node, size_t index);
formulas::Shape result_shape(const Node& node);

// Fills in the rule's typings, and how many components its variables have.
Result<> infer_types(Rule& rule);

}  // namespace lockstep::rules
