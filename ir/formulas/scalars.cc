#include "ir/formulas/scalars.h"

#include <algorithm>

#include "ir/formulas/definition.h"
#include "ir/semantics/evaluate.h"
#include "support/strings.h"

namespace lockstep::formulas {
namespace {

bool is_leaf(const Operand& value) { return value.def->is_const() || value.def->op == Op::kUndef; }

// For a move or a selection: float if all that is not a constant is one.
Kind common_kind(std::span<const Operand> values) {
  const auto is_float = [](const Operand& value) { return value.type().is_float(); };
  const auto fits = [&](const Operand& value) { return is_float(value) || is_leaf(value); };
  return std::ranges::any_of(values, is_float) && std::ranges::all_of(values, fits) ? Kind::kFloat : Kind::kInt;
}

Operand write(Builder& b, Op op, const Operands& sources, Type type, uint8_t fast_math = 0) {
  const bool has_controls = info(op).has(kArithmetic) || op == Op::kFneg || op == Op::kFabs;
  Builder local = b;
  if (!has_controls) local.flags = 0;
  Instr* instr = local.emit({.op = op, .type = type, .fast_math = has_controls ? fast_math : uint8_t{0}}, sources);
  const std::optional<Bits> bits = info(op).has(kArithmetic) ? std::nullopt : fold_constants(*instr);
  if (!bits) return instr;
  b.function().erase(instr);
  return b.function().constant(type, *bits);
}

// An integer of one bit is 0 or 1 if it is unsigned, and 0 or -1 if it is signed. So the operation is done on bytes
// with those values, and the result is their lowest bit. That would be wrong where the width itself counts.
Result<Operand> on_single_bits(Builder& b, Op op, Operands sources, Type type, uint8_t fast_math) {
  using enum Op;
  const OpInfo& entry = info(op);
  if (op == kIshl || op == kIshr || op == kUshr) {
    const Operand in_range = write(b, kIeq, {sources[1], b.i32(0)}, kBool);
    return emit_scalar(b, kBcsel, Operands{in_range, sources[0], b.function().undef(kBool)}, 1, 0);
  }
  if (op == kUaddCarry) return write(b, kIand, sources, kBool);
  if (op == kBitfieldReverse) return sources[0];
  if (entry.has(kPartial) && !entry.has(kUnsignedOp)) return fail(cat(entry.name, " has no form for one bit"));
  const bool is_signed = entry.has(kSignedOp) || op == kI2i || op == kImulHigh || op == kIfindMsb;
  for (size_t i = 0; i < sources.size(); ++i) {
    if (!sources[i].type().is_bool() || entry.source_letters()[i] == 'b') continue;
    sources[i] = write(b, kB2i, {sources[i]}, kI8);
    if (is_signed) sources[i] = write(b, kIneg, {sources[i]}, kI8);
  }
  const bool narrows = type.is_bool() && entry.result_letter() != 'b';
  return emit_scalar(b, op, sources, narrows ? 8 : type.bits, fast_math).transform([&](const Operand& wide) {
    return narrows ? write(b, kI2b, {write(b, kIand, {wide, b.integer(kI8, 1)}, kI8)}, kBool) : wide;
  });
}

}  // namespace

Type scalar_type(Kind kind, int bits) { return bits == 1 ? kBool : Type{kind, static_cast<uint8_t>(bits), 1}; }

Operand as_kind(Builder& b, Operand value, Kind kind) {
  const Type type = {kind, value.type().bits, value.components};
  if (value.type() == type || type.bits < 16 || (kind != Kind::kInt && kind != Kind::kFloat)) return value;
  if (value.def->is_const()) return b.function().constant(type, value.constant_bits());
  if (value.def->op == Op::kUndef) return b.function().undef(type);
  if (value.has_modifier()) {
    Operand plain = value;
    plain.invert = false;
    value = b.op(value.invert ? Op::kInot : Op::kMov, {plain});
  }
  const Instr& def = *value.def;
  if (def.op == Op::kBitcast && def.clamp == Clamp::kNone && def.src(0).type().kind == kind)
    return def.src(0).select(value.swizzle, value.components);
  return write(b, Op::kBitcast, {value}, type);
}

Result<Operand> emit_scalar(Builder& b, Op op, std::span<const Operand> sources, int bits, uint8_t fast_math) {
  const OpInfo& entry = info(op);
  const std::string_view letters = entry.source_letters();
  const auto misfit = [&](int width) {
    return fail(cat(entry.name, " cannot have a value of ", width, " bits there"));
  };
  if (op == Op::kMov) return sources[0];
  if (op == Op::kBitcast) {
    if (sources[0].type().bits < 16) return misfit(sources[0].type().bits);
    return as_kind(b, sources[0], sources[0].type().is_float() ? Kind::kInt : Kind::kFloat);
  }
  Operands cast;
  Type own = kVoid;
  bool has_single_bit = false;
  for (size_t i = 0; i < letters.size(); ++i) {
    const Kind kind = letters[i] == 't' ? common_kind(sources.subspan(1)) : Shape::of(letters[i]).kind;
    cast.push_back(as_kind(b, sources[i], kind));
    const Type type = cast[i].type();
    const bool is_single_bit = type.is_bool() && (letters[i] == 'i' || letters[i] == 'I');
    if (!is_single_bit && !letter_allows(letters[i], type)) return misfit(type.bits);
    has_single_bit |= is_single_bit;
    if (!is_own_type(letters[i])) continue;
    if (!own.is_void() && own != type)
      return fail(cat(entry.name, " cannot mix values of ", own.bits, " and ", type.bits, " bits"));
    own = type;
  }
  Type type = is_own_type(entry.result_letter()) ? own : fixed_type(entry.result_letter());
  if (type.is_void()) {
    const Shape shape = Shape::of(entry.result_letter());
    if (!shape.allows(bits)) return misfit(bits);
    type = scalar_type(shape.kind, bits);
  }
  if (op == Op::kBcsel && cast[0].def->is_const()) return cast[cast[0].constant_bits()[0] != 0 ? 1 : 2];
  if ((op == Op::kI2i || op == Op::kU2u || op == Op::kB2i) && cast[0].type() == type) return cast[0];
  if (has_single_bit || !letter_allows(entry.result_letter(), type))
    return on_single_bits(b, op, cast, type, fast_math);
  return write(b, op, cast, type, fast_math);
}

}  // namespace lockstep::formulas
