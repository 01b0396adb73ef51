// The meaning of NIR's ALU opcodes, for the reader of its text and for Mesa's rules. ir/nir/alu/opcodes.formulas has
// it.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "ir/builder.h"
#include "support/result.h"

namespace lockstep::formulas {
struct Definition;
class Definitions;
}  // namespace lockstep::formulas

namespace lockstep::nir {

// One scalar operand for each component (up to 16). NIR's values are untyped: an operand may be an int or a float of
// the right width. A 1-bit value is a bool.
using Value = std::vector<Operand>;

struct AluOpcode {
  std::string_view name;
  std::vector<int> source_components;  // 0: as many as the result.
  const formulas::Definition* definition = nullptr;
};

// Null if NIR has no such opcode, or its meaning is not known.
const AluOpcode* find_alu(std::string_view name);
// All of them as definitions, with the helpers that they use, whose names start with an underscore.
const formulas::Definitions& alu_definitions();

// The operand as that kind (int or float), through a bitcast if need be. A constant or undef is retyped in place, and
// a bitcast is looked through.
Operand as_kind(Builder& b, Operand value, Kind kind);

// Writes the opcode as scalar IR. New float instructions take b.flags, and `fast_math`. Each result has its natural
// type: mov, vecN and bcsel keep their sources' kind where they agree. Fails on widths or counts that do not fit.
Result<Value> emit_alu(Builder& b, const AluOpcode& opcode, int result_bits, int result_components,
                       std::span<const Value> sources, uint8_t fast_math = 0);

}  // namespace lockstep::nir
