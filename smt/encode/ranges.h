// The user's assumptions about inputs, as conditions on what a load finds.
#pragma once

#include <span>

#include "ir/contract.h"
#include "ir/variable.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

// What `ranges` say about `value`, the initial contents of one component of what lies at `indices` in `variable`.
Term assumed_of(Terms& terms, std::span<const Assumptions::Range> ranges, const Variable& variable,
                std::span<const Term> indices, int component, Term value, Type type, bool is_unsigned);

}  // namespace lockstep::smt
