#include "app/prove/freedom.h"

namespace lockstep::prove {

std::optional<Operand> Freedom::either(const std::optional<Operand>& a, const std::optional<Operand>& b) {
  if (a && b) return builder_.ior(*a, *b);
  return a ? a : b;
}

void Freedom::allow(const Instr& value, const Operand& condition, bool takes_any) {
  Cause& cause = causes_[&value];
  cause = {either(cause.condition, condition), takes_any};
}

std::optional<Operand> Freedom::is_free(const Operand& value) {
  const Instr& def = *value.def;
  if (def.op == Op::kUndef && spreads_) return builder_.boolean(true);
  if (const auto known = known_.find(&def); known != known_.end()) return known->second;
  const Cause cause = causes_[&def];
  std::optional<Operand> result = cause.condition;
  if (def.op == Op::kBcsel) {
    const std::optional<Operand> first = is_free(def.src(1));
    const std::optional<Operand> second = is_free(def.src(2));
    const Operand never = builder_.boolean(false);
    if (first || second)
      result = either(result, builder_.bcsel(def.src(0), first.value_or(never), second.value_or(never)));
    if (spreads_) result = either(result, is_free(def.src(0)));
  } else if (spreads_ || cause.takes_any || def.op == Op::kFneg || def.op == Op::kInot) {
    for (const Operand& source : def.srcs()) result = either(result, is_free(source));
  }
  return known_[&def] = result;
}

}  // namespace lockstep::prove
