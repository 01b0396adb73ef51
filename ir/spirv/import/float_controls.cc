#include "ir/spirv/import/float_controls.h"

#include <algorithm>

#include "ir/semantics/float_rules.h"
#include "ir/spirv/import/features.h"
#include "support/strings.h"

namespace lockstep::spirv {
namespace {

// Whether Vulkan's tables give its accuracy by a formula of several roundings, or give none.
bool has_formula(const Inst& inst) {
  constexpr std::array kProducts = {Code::OpDot, Code::OpMatrixTimesVector, Code::OpVectorTimesMatrix,
                                    Code::OpMatrixTimesMatrix};
  if (inst.code != Code::OpExtInst) return std::ranges::contains(kProducts, inst.code);
  const auto code = static_cast<GLSLstd450>(inst[1]);
  return code != GLSLstd450Modf && code != GLSLstd450ModfStruct;
}

}  // namespace

void set_permissions(InstrData& instr, Permissions permissions) {
  instr.flags &= ~(kExact | kPreserve);
  instr.fast_math = 0;
  for (const auto& [all, flag] : {std::pair(kMayRewrite, kExact), std::pair(kMayIgnoreSpecials, kPreserve)}) {
    if (permits(permissions, all)) continue;
    instr.flags |= flag;
    instr.fast_math |= permissions & all;
  }
}

FloatControls::FloatControls(const Module& module, const Inst& entry, ShaderInfo& info) : module_(module), info_(info) {
  for (const Inst* each : modes_of(module, entry)) {
    const Inst& inst = *each;
    const auto mode = static_cast<ExecutionMode>(inst[1]);
    if (mode == ExecutionMode::DenormFlushToZero) flushed_ |= inst[2];
    if (mode == ExecutionMode::DenormPreserve) kept_denormals_ |= inst[2];
    if (mode == ExecutionMode::SignedZeroInfNanPreserve) {
      preserved_ |= inst[2];
      info.attributes.push_back({cat(kPreserveAttribute, inst[2])});
    }
    if (mode == ExecutionMode::FPFastMathDefault) {
      const auto width = static_cast<int>(module.def(inst[2])[0]);
      const uint32_t mask = default_masks_[width] = module.constant(inst[3], "an FPFastMathDefault");
      if (const std::string name = untreated(WordKind::kFastMath, mask); !name.empty()) refuse(name);
      info.attributes.push_back({cat(kDefaultMaskAttribute, width), cat(mask)});
    }
  }
}

void FloatControls::apply(Instr& instr, const Inst& source) {
  const auto [narrowest, widest] = float_widths(instr);
  used_ |= narrowest | widest;
  // A conversion meets denormals only on its narrower side.
  if (flushes(narrowest)) instr.flags |= kFlush;
  Permissions permissions = 0;
  if (const auto mask = module_.find(source.result, Decoration::FPFastMathMode)) {
    permissions = permissions_of_mask(*mask);
  } else if (!default_masks_.empty()) {
    permissions = permissions_of_mask(default_masks_[narrowest] | default_masks_[widest]);
  } else {
    if (!module_.has(source.result, Decoration::NoContraction)) permissions |= kMayRewrite;
    if ((preserved_ & (narrowest | widest)) == 0) permissions |= kMayIgnoreSpecials;
  }
  if ((instr.op == Op::kFadd || instr.op == Op::kFsub || instr.op == Op::kFmul) && has_formula(source))
    permissions |= kMayFollowFormula;
  set_permissions(instr, permissions);
}

Permissions FloatControls::beyond_moves(const Inst& source, int width) const {
  const auto mask = module_.find(source.result, Decoration::FPFastMathMode);
  return mask ? permissions_of_mask(*mask) & kMayIgnoreSpecials & ~FloatRules(info_, true).of_moves(width) : 0;
}

void FloatControls::finish() {
  const uint32_t declared = flushed_ | kept_denormals_;
  info_.open_denormals = declared == 0 || (used_ & ~declared) != 0;
}

}  // namespace lockstep::spirv
