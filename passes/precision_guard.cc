#include "passes/precision_guard.h"

#include <algorithm>

namespace lockstep::passes {

void declare_low(Instr& instr, PrecisionClass low) {
  instr.precision = Precision::kMedium;
  if (!instr.type.is_int()) return;
  instr.flags = low == PrecisionClass::kLowUnsigned ? instr.flags | kUnsigned : instr.flags & ~kUnsigned;
}

PrecisionGuard::PrecisionGuard(const Shader& before) {
  for (const auto& function : before.functions()) {
    records_.emplace(function.get(), Record{PrecisionAnalysis(*function), function->id_bound()});
  }
}

void PrecisionGuard::pin_high(Shader& shader) const {
  for (const auto& function : shader.functions()) pin_high(*function);
}

bool PrecisionGuard::restore_low(Shader& shader) const {
  bool restored = false;
  for (const auto& function : shader.functions()) restored |= restore_low(*function);
  return restored;
}

const PrecisionAnalysis* PrecisionGuard::knowing(const Instr& instr) const {
  if (instr.region() == nullptr) return nullptr;
  const auto found = records_.find(&instr.region()->function());
  return found != records_.end() && instr.id() < found->second.id_bound ? &found->second.analysis : nullptr;
}

PrecisionClass PrecisionGuard::narrowing_before(const Instr& instr) const {
  const PrecisionAnalysis* before = knowing(instr);
  return before != nullptr ? before->narrowing_of(&instr) : PrecisionClass::kHigh;
}

PrecisionClass PrecisionGuard::class_before(const Instr& instr) const {
  const PrecisionAnalysis* before = knowing(instr);
  return before != nullptr ? before->class_of(&instr) : PrecisionClass::kHigh;
}

// In the order of the text, so that one declaration serves for all that follows from it.
void PrecisionGuard::pin_high(const Function& function) const {
  PrecisionAnalysis now(function);
  for (Instr* instr : function.instructions()) {
    const bool undecided = now.class_of(instr) == PrecisionClass::kUndecided;
    const PrecisionClass narrowing = undecided ? now.narrowing_of(instr) : now.class_of(instr);
    const bool narrowable = undecided ? narrowing != PrecisionClass::kUndecided : is_low(narrowing);
    if (!narrowable || narrowing == narrowing_before(*instr) || instr->precision != Precision::kNone) continue;
    instr->precision = Precision::kHigh;
    now.raise(instr);
  }
}

bool PrecisionGuard::restore_low(const Function& function) const {
  const PrecisionAnalysis now(function);
  const auto is_lost = [&](const Operand& value) {
    return is_low(class_before(*value.def)) && !is_low(now.narrowing_of(value.def));
  };
  const auto stays_high = [&](const Operand& value) {
    return !value.type().is_bool() && now.class_of(value.def) == PrecisionClass::kHigh && !is_lost(value);
  };
  bool restored = false;
  for (Instr* instr : function.instructions()) {
    if (!is_lost(instr) || instr->precision != Precision::kNone) continue;
    const bool follows = std::ranges::any_of(instr->srcs(), is_lost) && std::ranges::none_of(instr->srcs(), stays_high);
    // A declaration cannot say that a comparison, or a conversion to float, reads unsigned integers.
    const bool reads_integers = !instr->type.is_int() && instr->num_srcs() > 0 && instr->src(0).type().is_int();
    if (follows || reads_integers) continue;
    declare_low(*instr, class_before(*instr));
    restored = true;
  }
  return restored;
}

}  // namespace lockstep::passes
