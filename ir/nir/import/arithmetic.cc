// ALU instructions, whose meanings are in ir/nir/alu.

#include <algorithm>
#include <array>

#include "ir/nir/import/context.h"
#include "support/strings.h"

namespace lockstep::nir {
namespace {

constexpr auto kFlags =
    std::to_array<std::string_view>({"!", "nsw", "nuw", "exact", "no-contract", "no-reassoc", "no-transform",
                                     "preserve:sz", "preserve:inf", "preserve:nan"});

// These give the very operands that they take, so that a descriptor or a deref is still known as one.
bool translate_move(Context& c) {
  const Statement& move = *c.at;
  if (move.name == "mov" && c.definition(0).pointer) {
    c.define(c.pointer(0));
    return true;
  }
  if (move.name != "mov" && move.name != cat("vec", move.components)) return false;
  Value all;
  for (const Source& source : move.sources) all.append_range(c.value(source));
  c.define(std::move(all));
  return true;
}

// The result, or an undefined value where it is not what the same operation gives at twice the width.
Operand unless_it_wraps(Context& c, Operand result, Operand a, Operand b, bool is_signed) {
  const int bits = 2 * c.at->bits;
  const Operand count = c.b.iand(c.resize(b, 32), c.b.i32(c.at->bits - 1));
  const Operand wide = c.alu(
      c.at->name, bits, {c.resize(a, bits, is_signed), c.at->name == "ishl" ? count : c.resize(b, bits, is_signed)});
  return c.b.bcsel(c.b.ieq(wide, c.resize(result, bits, is_signed)), result, c.b.function().undef(result.type()));
}

}  // namespace

void translate_alu(Context& c) {
  const Statement& alu = *c.at;
  for (const auto& [flag, nothing] : alu.keys) {
    if (!std::ranges::contains(kFlags, flag)) c.refuse(cat("'", flag, "' on ", alu.name));
  }
  if (translate_move(c)) return;
  const AluOpcode* opcode = find_alu(alu.name);
  if (opcode == nullptr) c.refuse(cat("NIR's opcode ", alu.name));
  std::vector<Value> sources;
  for (const Source& source : alu.sources) sources.push_back(c.value(source));

  const InstrData controls = float_controls(c, alu.bits == 1 ? sources[0][0].type().bits : alu.bits);
  c.b.flags = controls.flags;
  Result<Value> result = emit_alu(c.b, *opcode, alu.bits, alu.components, sources, controls.fast_math);
  c.b.flags = 0;
  if (!result) c.reject(cat(alu.name, ": ", result.error().message));

  for (const bool is_signed : {false, true}) {
    if (!c.has(is_signed ? "nsw" : "nuw")) continue;
    c.uses.has_no_wrap = true;
    c.uses.assumptions.emplace("an operation that is marked not to wrap does not");
    const bool can_tell = c.reading.holds_to_no_wrap && sources.size() == 2 && alu.bits > 1 && alu.bits < 64;
    for (size_t i = 0; can_tell && i < result->size(); ++i)
      (*result)[i] = unless_it_wraps(c, (*result)[i], sources[0][i], sources[1][i], is_signed);
  }
  c.define(std::move(*result));
}

}  // namespace lockstep::nir
