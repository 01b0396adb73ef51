// The user's assumptions about inputs, as conditions on what a load finds.
#pragma once

#include <span>
#include <string>

#include "ir/contract.h"
#include "ir/instr.h"
#include "ir/variable.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

// What `ranges` say about `value`, the initial contents of component `component` of what `load` reads at `indices`.
Term assumed_of(Terms& terms, std::span<const Assumptions::Range> ranges, const Instr& load,
                std::span<const Term> indices, int component, Term value);

// Whether a range's path leads to some part of `variable`.
bool names_part_of(const std::string& path, const Variable& variable);

// Whether `pin` means this specialisation constant.
bool pins(const Assumptions::Pin& pin, const Variable& variable);

}  // namespace lockstep::smt
