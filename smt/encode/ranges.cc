#include "smt/encode/ranges.h"

#include <optional>

#include "ir/assumptions.h"

namespace lockstep::smt {
namespace {

Term float_within(Terms& terms, const Assumptions::Range& range, Term value) {
  const int width = terms.width(value);
  const Term above = terms.apply(Prim::kFLe, 1, terms.real(width, range.low), value);
  return terms.both(above, terms.apply(Prim::kFLe, 1, value, terms.real(width, range.high)));
}

Term integer_within(Terms& terms, const Assumptions::Range& range, Term value, Type type, bool is_unsigned) {
  const WholeRange whole = whole_range(range, type, is_unsigned);
  if (whole.low > whole.high) return kFalse;
  const auto number = [&](__int128_t x) { return terms.constant(type.bits, static_cast<uint64_t>(x)); };
  if (type.is_bool()) return whole.low == whole.high ? terms.equal(value, number(whole.low)) : kTrue;
  const Prim less = is_unsigned ? Prim::kULt : Prim::kSLt;
  const Term under = whole.reaches_least ? kFalse : terms.apply(less, 1, value, number(whole.low));
  return terms.negate(terms.any(under, whole.reaches_most ? kFalse : terms.apply(less, 1, number(whole.high), value)));
}

}  // namespace

Term assumed_of(Terms& terms, std::span<const Assumptions::Range> ranges, const Variable& variable,
                std::span<const Term> indices, int component, Term value, Type type, bool is_unsigned) {
  Term assumed = kTrue;
  for (const Assumptions::Range& range : ranges) {
    const std::optional<Selection> part = select_part(range.path, variable);
    if (!part) continue;
    Term applies = kTrue;
    for (size_t i = 0; i < part->picks.size(); ++i) {
      if (!part->picks[i]) continue;
      const Term index = i < indices.size() ? indices[i] : terms.constant(32, component);
      applies = terms.both(applies, terms.equal(index, terms.constant(32, *part->picks[i])));
    }
    const Term within =
        type.is_float() ? float_within(terms, range, value) : integer_within(terms, range, value, type, is_unsigned);
    assumed = terms.both(assumed, terms.ite(applies, within, kTrue));
  }
  return assumed;
}

}  // namespace lockstep::smt
