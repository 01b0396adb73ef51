// The values that stand in memory, in texels and in unknown functions where none is given.
#pragma once

#include <cstdint>
#include <span>

#include "ir/contract.h"
#include "ir/interp/machine/inputs.h"

namespace lockstep::interp {

// A scalar of that type, as a function of `hash`.
uint64_t fill_value(Fill fill, Type type, uint64_t hash, std::span<const Scalar> palette = {});

// The number that a scalar stands for, and the scalar nearest to a number.
double to_number(Scalar scalar, bool is_unsigned);
uint64_t from_number(double number, Type type);
// A scalar within [low, high], if there is one: now and then an end, and otherwise spread evenly or by magnitude.
uint64_t value_within(double low, double high, Type type, bool is_unsigned, uint64_t hash);
uint64_t value_within(const Assumptions::Range& range, Type type, bool is_unsigned, uint64_t hash);

}  // namespace lockstep::interp
