#include "passes/precision_guard.h"

#include <algorithm>

namespace lockstep::passes {
namespace {

// In the order of the text, so that one declaration serves for all that follows from it.
bool pin_high(const PrecisionAnalysis& before, PrecisionAnalysis& now) {
  bool pinned = false;
  for (Instr* instr : now.differences_from(before)) {
    const bool undecided = now.class_of(instr) == PrecisionClass::kUndecided;
    const PrecisionClass narrowing = undecided ? now.narrowing_of(instr) : now.class_of(instr);
    if (!is_low(narrowing) || narrowing == before.narrowing_of(instr) || instr->precision != Precision::kNone) continue;
    instr->precision = Precision::kHigh;
    now.raise(instr);
    pinned = true;
  }
  return pinned;
}

bool restore_low(const PrecisionAnalysis& before, const PrecisionAnalysis& now) {
  const auto is_lost = [&](const Operand& value) {
    return is_low(before.class_of(value.def)) && !is_low(now.narrowing_of(value.def));
  };
  const auto stays_high = [&](const Operand& value) {
    return !value.type().is_bool() && now.class_of(value.def) == PrecisionClass::kHigh && !is_lost(value);
  };
  bool restored = false;
  for (Instr* instr : now.differences_from(before)) {
    if (!is_lost(instr) || instr->precision != Precision::kNone) continue;
    const bool follows = std::ranges::any_of(instr->srcs(), is_lost) && std::ranges::none_of(instr->srcs(), stays_high);
    if (!follows) restored |= declare_low(*instr, before.class_of(instr));
  }
  return restored;
}

}  // namespace

bool declare_low(Instr& instr, PrecisionClass low) {
  // A declaration could not say that the source of this conversion is unsigned.
  if (instr.op == Op::kU2f) return false;
  instr.precision = Precision::kMedium;
  if (on_integers(instr))
    instr.flags = (instr.flags & ~kUnsigned) | (low == PrecisionClass::kLowUnsigned ? kUnsigned : 0);
  return true;
}

PrecisionGuard::PrecisionGuard(const Shader& before) {
  for (const auto& function : before.functions()) before_.try_emplace(function.get(), *function);
}

bool PrecisionGuard::settle(Shader& after, bool keep_low) const {
  const PrecisionAnalysis nothing;
  bool declared = false;
  for (const auto& function : after.functions()) {
    const auto found = before_.find(function.get());
    const PrecisionAnalysis& before = found != before_.end() ? found->second : nothing;
    PrecisionAnalysis now(*function);
    const bool pinned = pin_high(before, now);
    declared |= pinned;
    if (pinned && keep_low) now = PrecisionAnalysis(*function);
    if (!keep_low || !restore_low(before, now)) continue;
    declared = true;
    // What is low again may have been all that kept a user high.
    now = PrecisionAnalysis(*function);
    pin_high(before, now);
  }
  return declared;
}

}  // namespace lockstep::passes
