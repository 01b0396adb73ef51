// ALU instructions, whose meanings are in ir/nir/alu.

#include <algorithm>
#include <array>
#include <cmath>

#include "ir/attributes.h"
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
  if (move.name == "mov" && move.sources[0].swizzle.empty() && c.definition(0).pointer) {
    c.define(c.pointer(0), c.definition(0).value);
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

// NIR lets a driver round these either way, unless a mode says otherwise.
std::string_view as_the_driver_rounds(Context& c, std::vector<Value>& sources) {
  const std::string& name = c.at->name;
  const bool packs = c.reading.packs_toward_zero &&
                     (name == "pack_half_2x16_split" || (name == "pack_half_2x16" && sources[0].size() == 2));
  const bool narrows = c.reading.narrows_toward_zero && name == "f2f16" &&
                       !has_attribute(c.shader.attributes, cat(kRoundingAttribute, 16));
  if (!packs && !narrows) return name;
  c.uses.assumptions.insert(cat("the driver rounds ", name, " toward zero"));
  if (name == "pack_half_2x16") sources = {{sources[0][0]}, {sources[0][1]}};
  return packs ? "pack_half_2x16_rtz_split" : "f2f16_rtz";
}

// These make a product with 0 a positive 0. With a factor that is finite and not 0, that only settles a zero's sign.
std::string_view without_idle_zero_rule(std::string_view name, const std::vector<Value>& sources,
                                        const InstrData& controls) {
  const auto is_ordinary = [](const Value& factor) {
    return std::ranges::all_of(factor, [](const Operand& each) {
      return each.def->is_const() && std::isnormal(static_cast<float>(to_double(each.constant_bits()[0], 32)));
    });
  };
  const bool minds_sign = controls.has(kPreserve) && (controls.fast_math & kAllowNoSignedZero) == 0;
  const bool is_idle = (name == "fmulz" || name == "ffmaz") && sources.size() > 1 && !minds_sign &&
                       (is_ordinary(sources[0]) || is_ordinary(sources[1]));
  return is_idle ? name.substr(0, name.size() - 1) : name;
}

}  // namespace

void translate_alu(Context& c) {
  const Statement& alu = *c.at;
  for (const auto& [flag, nothing] : alu.keys) {
    if (!std::ranges::contains(kFlags, flag)) c.refuse(cat("'", flag, "' on ", alu.name));
  }
  if (translate_move(c)) return;
  std::vector<Value> sources;
  for (const Source& source : alu.sources) sources.push_back(c.value(source));
  const InstrData controls = float_controls(c, alu.bits == 1 ? sources[0][0].type().bits : alu.bits);
  const AluOpcode* opcode = find_alu(without_idle_zero_rule(as_the_driver_rounds(c, sources), sources, controls));
  if (opcode == nullptr) c.refuse(cat("NIR's opcode ", alu.name));

  c.b.flags = controls.flags;
  Result<Value> result = emit_alu(c.b, *opcode, alu.bits, alu.components, sources, controls.fast_math);
  c.b.flags = 0;
  if (!result) c.reject(cat(alu.name, ": ", result.error().message));

  for (const bool is_signed : {false, true}) {
    if (!c.has(is_signed ? "nsw" : "nuw")) continue;
    c.uses.has_no_wrap = true;
    c.uses.assumptions.emplace("an operation that is marked not to wrap does not");
    const bool can_tell = c.reading.leeway.on_wrap && sources.size() == 2 && alu.bits > 1 && alu.bits < 64;
    for (size_t i = 0; can_tell && i < result->size(); ++i)
      (*result)[i] = unless_it_wraps(c, (*result)[i], sources[0][i], sources[1][i], is_signed);
  }
  if (const std::optional<Op> op = find_op(alu.name); op && info(*op).has(kDivisionOp)) {
    c.uses.divides = true;
    for (size_t i = 0; c.reading.leeway.on_zero_divisor && i < result->size(); ++i) {
      Operand& quotient = (*result)[i];
      quotient = c.b.bcsel(c.op(Op::kI2b, {c.resize(sources[1][i], alu.bits)}), quotient,
                           c.b.function().undef(quotient.type()));
    }
  }
  c.define(std::move(*result));
}

}  // namespace lockstep::nir
