// ALU instructions of any opcode in the table, typed by its signature, with sources on which it is defined.
#include <algorithm>

#include "fuzz/generator/idioms.h"

namespace lockstep::fuzz {
namespace {

using enum Op;

constexpr std::array kCommonOps = {kFadd,  kFmul, kFadd, kFmul, kFsub, kFfma, kFmin, kFmax, kFdiv, kFsat,
                                   kFneg,  kIadd, kIadd, kImul, kIsub, kIand, kIor,  kIxor, kInot, kIneg,
                                   kBcsel, kMov,  kFlt,  kFge,  kIlt,  kUlt,  kIeq,  kIne,  kB2f,  kI2f};

// These have no SPIR-V instruction of their own.
bool is_backend_op(Op op) {
  return (op >= kInand && op <= kIornot) || op == kF2fmp || op == kI2imp || op == kF2f16Rtz || op == kF2f16Rtne ||
         (op >= kPack16 && op <= kUnpack64High);
}

// Keeps the sources where a partial opcode is defined: an undefined result would hide any difference after it.
void confine(Writer& w, Op op, std::vector<Operand>& sources) {
  Builder& b = w.b;
  Operand& last = sources.back();
  const Type type = last.type();
  const uint32_t bits = sources[0].type().bits;
  if (op == kF2i || op == kF2u) {
    last = b.op(kFmin, {b.op(kFmax, {last, b.real(type, op == kF2i ? -100 : 0)}), b.real(type, 120)});
  } else if (op == kIshl || op == kIshr || op == kUshr) {
    last = last.def->is_const() ? b.integer(type, w.random.below(bits)) : b.iand(last, b.integer(type, bits - 1));
  } else if (op == kUbitfieldExtract || op == kIbitfieldExtract || op == kBitfieldInsert) {
    const uint32_t offset = w.random.below(bits);
    sources[sources.size() - 2] = b.integer(type, offset);
    last = b.integer(type, w.random.below(bits - offset + 1));
  } else if (!last.def->is_const() || std::ranges::count(last.constant_bits(), 0) > kMaxComponents - type.components) {
    last = b.ior(last, b.integer(type, 1));
  }
}

std::optional<std::vector<Type>> source_types(Writer& w, const OpInfo& entry, Type result) {
  std::vector<Type> types;
  Type own = is_own_type(entry.result_letter()) ? result : kVoid;
  for (const char letter : entry.source_letters()) {
    Type type = is_own_type(letter) && !own.is_void() ? own : w.scalar_type(letter);
    if (is_own_type(letter)) own = type;
    if (letter == 'A') type = {result.is_int() ? Kind::kFloat : Kind::kInt, result.bits, 1};
    if (letter == 'A' && w.sometimes(w.mix.rare_forms)) type = result;
    const bool in_mix = type.scalar() == result.scalar() || std::ranges::count(w.mix.scalars, type.scalar()) != 0;
    if (type == kF32.with_bits(8) || (letter == 'A' && result.is_bool())) return std::nullopt;
    if (!in_mix && (w.mix.portable || w.chance(60))) return std::nullopt;
    if (entry.has(kConversion) && type.scalar() == result.scalar() && !w.sometimes(w.mix.rare_forms))
      return std::nullopt;
    types.push_back(type.with_components(result.components));
  }
  return types;
}

}  // namespace

Instr* Writer::alu(Op op, Type type, const MakeValue& source) {
  const OpInfo& entry = info(op);
  if (entry.op_class != OpClass::kAlu || !letter_allows(entry.result_letter(), type)) return nullptr;
  if (mix.portable && is_backend_op(op)) return nullptr;
  if (mix.portable && entry.has(kApproximate) && type.bits == 64) return nullptr;
  const std::optional<std::vector<Type>> types = source_types(*this, entry, type);
  if (!types) return nullptr;
  std::vector<Operand> sources;
  for (const Type wanted : *types) sources.push_back(source(wanted));
  if (entry.has(kPartial) && (mix.portable || chance(92 - (mix.rare_forms / 2)))) confine(*this, op, sources);
  return decorate(b.emit({.op = op, .type = type}, sources));
}

Instr* Writer::alu(Type type, const MakeValue& source) {
  const bool common = chance(60 - mix.rare_forms);
  while (true) {
    if (Instr* instr = alu(common ? random.pick(kCommonOps) : random.pick(all_ops()).op, type, source)) return instr;
  }
}

Operand Writer::expression(Type type, int depth, const MakeValue& leaf) {
  if (depth == 0) return leaf(type);
  return alu(type, [&](Type wanted) { return expression(wanted, chance(55) ? depth - 1 : 0, leaf); });
}

Instr* Writer::decorate(Instr* instr) {
  const bool is_alu = instr->is(OpClass::kAlu);
  bool has_floats = instr->type.is_float();
  for (size_t i = 0; i < instr->num_srcs(); ++i) {
    Operand source = instr->src(i);
    has_floats |= source.type().is_float();
    if (!chance(mix.modifiers)) continue;
    if (is_alu && source.type().is_float() && instr->op != kBitcast) {
      source.abs = chance(45);
      source.neg = !source.abs || chance(40);
    }
    source.invert = instr->info().has(kTakesInvert) || instr->op == kIf;
    instr->set_src(i, source);
  }
  if (has_floats && (is_alu || instr->info().has(kArithmetic) || instr->reduction != kMov)) {
    instr->flags |= mix.base_flags;
    if (chance(mix.float_controls))
      instr->flags |= mix.portable ? kExact : one_of<int>({kExact, kPreserve, kExact | kPreserve});
    if (!mix.portable && chance(mix.float_controls / 3)) instr->flags ^= kFlush;
    const bool has_open_nan = instr->op == kFmin || instr->op == kFmax || instr->op == kFsat;
    if (has_open_nan && !mix.portable && chance(mix.float_controls / 3)) instr->flags |= kOpenNan;
  }
  if ((is_alu || instr->op == kTexture) && instr->type.is_float() && chance(mix.clamps)) {
    instr->clamp = one_of({Clamp::kSat, Clamp::kPositive, Clamp::kSigned});
  }
  if (!instr->type.is_void() && chance(mix.declared_precisions)) {
    instr->precision = one_of({Precision::kMedium, Precision::kMedium, Precision::kLow, Precision::kHigh});
    if (instr->type.is_int() && chance(30)) instr->flags |= kUnsigned;
  }
  return instr;
}

Precision Writer::variable_precision(Type type) {
  if (mix.relaxed_variables == 0 || (type.bits != 32 && chance(90))) return Precision::kNone;
  if (chance(mix.relaxed_variables)) return chance(85) ? Precision::kMedium : Precision::kLow;
  return chance(75) ? Precision::kHigh : Precision::kNone;
}

void write_arithmetic(Writer& w) { w.add(w.alu(w.type(), w.any_value())); }

// Each row of the opcode table is as likely as any other, with each type that its signature allows.
void write_any_opcode(Writer& w) {
  const OpInfo& entry = w.random.pick(all_ops());
  const bool has_subgroup = !is_ray_tracing(w.shader.stage) && !w.b.function().is_builtin;
  switch (entry.op_class) {
    case OpClass::kAlu:
      for (int attempt = 0; attempt < 4; ++attempt) {
        if (Instr* made = w.alu(entry.op, w.type(entry.result_letter()), w.any_value())) return w.publish(made);
      }
      return;
    case OpClass::kSubgroup:
    case OpClass::kLane:
      if (!has_subgroup) return;
      if (entry.signature.size() <= 2) return write_lane_operation(w);
      return w.publish(cross_lane(w, entry, w.value(w.type(entry.signature[2]))));
    case OpClass::kDerivative:
      return write_derivative(w);
    case OpClass::kMemory:
      return write_accesses(w);
    case OpClass::kTexture:
      return write_sample(w);
    case OpClass::kCall:
      return write_call(w);
    default:
      return write_vector(w);
  }
}

void write_vector(Writer& w) {
  const Type scalar = w.scalar_type();
  std::vector<Operand> parts(w.sometimes(w.mix.rare_forms / 4) ? 1 : 2 + w.random.below(3));
  for (Operand& part : parts) part = w.value(scalar);
  w.add(w.decorate(w.b.vec(parts)));
}

}  // namespace lockstep::fuzz
