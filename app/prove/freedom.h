// Writes the test for whether a value may be anything at all, because of an operation that it was computed from.
#pragma once

#include <map>
#include <optional>

#include "ir/builder.h"

namespace lockstep::prove {

class Freedom {
 public:
  // With `spreads`, whatever is computed from a free value or an `undef` is free, as with NIR's poison. Without it,
  // only what can then really be anything. Either way, an arm that a selection does not take frees nothing.
  Freedom(Builder& builder, bool spreads) : builder_(builder), spreads_(spreads) {}

  // `value` is free where `condition` holds. With `takes_any`, also where a source is, which might be such a value.
  void allow(const Instr& value, const Operand& condition, bool takes_any);
  // Nothing if it never is. Ask only after the last allow().
  std::optional<Operand> is_free(const Operand& value);

 private:
  struct Cause {
    std::optional<Operand> condition;
    bool takes_any = false;
  };

  std::optional<Operand> either(const std::optional<Operand>& a, const std::optional<Operand>& b);

  Builder& builder_;
  bool spreads_;
  std::map<const Instr*, Cause> causes_;
  std::map<const Instr*, std::optional<Operand>> known_;
};

}  // namespace lockstep::prove
