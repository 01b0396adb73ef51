#include "ir/spirv/export/emitter.h"

#include "ir/access.h"
#include "ir/sampler.h"

namespace lockstep::spirv {

bool runs_relaxed(const Instr& instr) {
  if (!may_be_relaxed(instr.op) || instr.op == Op::kParam || instr.op == Op::kCall) return false;
  const bool compares = instr.is(OpClass::kAlu) && instr.type.is_bool() && instr.src(0).type().bits == 32;
  if (instr.type.bits != 32 && !compares) return false;
  // SPIR-V has these only on unsigned types, where it would extend with zeros.
  if ((instr.op == Op::kUdiv || instr.op == Op::kUmod) && !instr.has(kUnsigned)) return false;
  if (instr.op == Op::kTexture && info(instr.message).asks_shape()) return false;
  if (instr.precision != Precision::kNone) return is_relaxed(instr.precision);
  if (instr.op == Op::kLoad) return is_relaxed(resolve_access(instr)->precision);
  return instr.op == Op::kTexture && is_relaxed(instr.variable->precision);
}

bool runs_relaxed_and_signed(const Instr& instr) { return runs_relaxed(instr) && !instr.has(kUnsigned); }

// An opaque value is made by a foreign instruction or loaded, and then only moved.
Emitter::Emitter(Output& output, const Function& function)
    : out(output), w(output.writer), values_(function.id_bound()), opaque_types_(function.id_bound()) {
  std::vector<const Instr*> pending;
  for (const Instr* instr : function.instructions()) {
    if (instr->type != kI64) continue;
    Id& type = opaque_types_[instr->id()];
    if (instr->op == Op::kLoad) type = opaque_type_at(out, *instr);
    const std::optional<Spelling> spelt = instr->callee != nullptr ? parse_spelling(instr->callee->name) : std::nullopt;
    if (spelt && !spelt->parts.empty() && spelt->parts[0].head.starts_with("OpType") &&
        spelt->parts[0].head != "OpTypeArray")
      type = out.variables.foreign_type(spelt->parts[0]);
    if (type != 0) pending.push_back(instr);
  }
  while (!pending.empty()) {
    const Instr* value = pending.back();
    pending.pop_back();
    for (const Use& use : value->uses()) {
      const bool moves = use.user->is_phi() || use.user->op == Op::kMov || use.user->op == Op::kBcsel;
      if (moves && std::exchange(opaque_types_[use.user->id()], opaque_type(*value)) == 0) pending.push_back(use.user);
    }
  }
}

Id Emitter::opaque_operand(const Operand& source, Id type) {
  if (source.def->op == Op::kUndef) return w.shared(Code::OpUndef, type, {});
  if (opaque_type(*source.def) != 0) return values_[source.def->id()];
  if (type != w.shared(Code::OpTypeAccelerationStructureKHR, 0, {})) refuse("a number in place of an opaque value");
  return emit(Code::OpConvertUToAccelerationStructureKHR, type, {operand(source)});
}

Id Emitter::emit(Code code, Id type, Words operands) {
  const Id id = w.new_id();
  operands.insert(operands.begin(), {type, id});
  act(code, operands);
  return id;
}

Id Emitter::emit_for(const Instr& instr, Code code, Id type, Words operands) {
  const Id id = emit(code, type, std::move(operands));
  if (runs_relaxed(instr)) w.decorate(id, Decoration::RelaxedPrecision);
  out.float_modes.decorate(w, instr, id);
  w.name(id, instr.name);
  return id;
}

Id Emitter::operand(const Operand& source, bool as_signed) {
  const Type type = source.type();
  if (source.def->is_const()) return w.constant(type, source.constant_bits(), as_signed);
  if (source.def->op == Op::kUndef) return w.undef(type, as_signed);
  Id value = values_[source.def->id()];
  if (source.def->type.components == 1 && source.components > 1) {
    value = emit(Code::OpCompositeConstruct, w.type(type), Words(source.components, value));
  } else if (!source.is_plain()) {
    Words operands(source.components == 1 ? 1 : 2, value);
    operands.append_range(std::span(source.swizzle).first(source.components));
    value = emit(source.components == 1 ? Code::OpCompositeExtract : Code::OpVectorShuffle, w.type(type), operands);
  }
  return to_signed(value, type, as_signed);
}

Id Emitter::to_signed(Id value, Type type, bool is_signed) {
  return is_signed && type.is_int() ? emit(Code::OpBitcast, w.type(type, true), {value}) : value;
}

Id Emitter::from_signed(Id value, Type type, bool is_signed) {
  return is_signed && type.is_int() ? emit(Code::OpBitcast, w.type(type), {value}) : value;
}

Id Emitter::shorten(Id value, Type from, Type to) {
  if (from == to) return value;
  if (to.components == 1) return emit(Code::OpCompositeExtract, w.type(to), {value, 0});
  Words operands = {value, value};
  for (uint32_t c = 0; c < to.components; ++c) operands.push_back(c);
  return emit(Code::OpVectorShuffle, w.type(to), operands);
}

void Emitter::define(const Instr& instr, Id value) { values_[instr.id()] = value; }

}  // namespace lockstep::spirv
