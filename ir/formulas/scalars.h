// Writes one ALU opcode on scalars that have only a width: a source of the other kind is cast, and a bool also serves
// as an integer of one bit.
#pragma once

#include <cstdint>
#include <span>

#include "ir/builder.h"

namespace lockstep::formulas {

// The scalar type of that kind and width. An integer of one bit is a bool.
Type scalar_type(Kind kind, int bits);

// The operand as an int or a float, through a bitcast if need be. A constant or undef is retyped in place, and a
// bitcast is looked through. What is too narrow to be a float stays as it is.
Operand as_kind(Builder& b, Operand value, Kind kind);

// `bits` is the width of the result, where the sources leave it open. A float instruction takes b.flags and
// `fast_math`. What is constant and no float arithmetic is computed.
Result<Operand> emit_scalar(Builder& b, Op op, std::span<const Operand> sources, int bits, uint8_t fast_math);

}  // namespace lockstep::formulas
