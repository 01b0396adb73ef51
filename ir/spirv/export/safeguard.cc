#include "ir/spirv/export/safeguard.h"

#include <set>

#include "ir/builder.h"
#include "ir/spirv/vocabulary.h"

namespace lockstep::spirv {
namespace {

void guard_division(Instr& division) {
  const Type type = division.type;
  const bool is_signed = division.info().has(kSignedOp);
  const Operand divisor = division.src(1);
  bool is_safe = divisor.def->is_const();
  for (int c = 0; is_safe && c < type.components; ++c)
    is_safe = divisor.constant_bits()[c] != 0 && !(is_signed && divisor.constant_bits()[c] == low_bits(type.bits));
  if (is_safe) return;
  Builder b = Builder::before(&division);
  Operand fails = b.ieq(divisor, b.integer(type, 0));
  if (is_signed) {
    const Operand is_least = b.ieq(division.src(0), b.integer(type, sign_bit(type.bits)));
    fails = b.ior(fails, b.iand(is_least, b.ieq(divisor, b.integer(type, low_bits(type.bits)))));
  }
  division.set_src(1, b.bcsel(fails, b.integer(type, 1), divisor));
  Instr* result = Builder::after(&division).bcsel(fails, b.function().undef(type), &division);
  division.replace_uses(result, result);
}

// Puts 0 for each `undef` that may be what `instr` reads as source `index`.
void settle(Instr& instr, size_t index, std::set<const Instr*>& seen) {
  std::vector<Use> pending = {{&instr, static_cast<uint32_t>(index)}};
  while (!pending.empty()) {
    const Use use = pending.back();
    pending.pop_back();
    Operand source = use.operand();
    Instr* def = source.def;
    if (def->op == Op::kUndef) {
      source.def = use.user->region()->function().constant(def->type, {});
      use.user->set_src(use.index, source);
    }
    const bool passes_on = def->is_phi() || def->op == Op::kMov || def->op == Op::kVec || def->op == Op::kBcsel ||
                           (def->is(OpClass::kAlu) && def->src(0).type().is_bool());
    if (!passes_on || !seen.insert(def).second) continue;
    for (uint32_t i = 0; i < def->num_srcs(); ++i) pending.push_back({def, i});
  }
}

void take_sign_by_bits(Instr& instr) {
  const Type bits = {Kind::kInt, instr.type.bits, instr.type.components};
  Builder b = Builder::before(&instr);
  const Operand pattern = b.op(Op::kBitcast, {instr.src(0)}, bits);
  const Operand changed = instr.op == Op::kFneg ? b.op(Op::kIxor, {pattern, b.integer(bits, sign_bit(bits.bits))})
                                                : b.iand(pattern, b.integer(bits, sign_bit(bits.bits) - 1));
  instr.op = Op::kMov;
  instr.set_src(0, b.op(Op::kBitcast, {changed}, instr.type));
}

}  // namespace

void safeguard(Shader& shader) {
  std::vector<Instr*> all;
  for (const auto& function : shader.functions()) all.append_range(function->instructions());
  int flushed = 0;
  for (const Instr* instr : all)
    flushed |= computes_floats(*instr) && instr->has(kFlush) ? float_widths(*instr).narrowest : 0;
  std::set<const Instr*> seen;
  for (Instr* instr : all) {
    if (!shader.vulkan_rules && instr->info().has(kDivisionOp)) guard_division(*instr);
    if (!shader.vulkan_rules && (instr->op == Op::kIf || instr->op == Op::kSwitch)) settle(*instr, 0, seen);
    if ((instr->op != Op::kFneg && instr->op != Op::kFabs) || (flushed & instr->type.bits) == 0) continue;
    const Instr& source = *instr->src(0).def;
    if (!computes_floats(source) || !source.has(kFlush)) take_sign_by_bits(*instr);
  }
}

}  // namespace lockstep::spirv
