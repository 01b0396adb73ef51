#include "smt/refine/counting.h"

#include <bit>
#include <optional>
#include <vector>

#include "smt/terms/rules.h"

namespace lockstep::smt {
namespace {

// `value` where `bit` of `mask` is set, and 0 elsewhere.
struct Addend {
  Term value;
  Term mask;
  uint64_t bit;
};

bool is_number(const Terms& terms, Term term, uint64_t value) {
  return terms[term].is_constant() && terms[term].value == value;
}

std::optional<Addend> read_addend(Terms& terms, Term term) {
  const Node select = terms[term];
  if (!select.is(Prim::kIte)) return std::nullopt;
  const Node test = terms[select.condition()];
  if (!test.is(Prim::kEq)) return std::nullopt;
  // The top bit needs no mask once it has been shifted down.
  const Node tested = terms[test.left()];
  if (!tested.is(Prim::kAnd) && possible_ones(terms, test.left()) != 1) return std::nullopt;
  const std::array masked = tested.is(Prim::kAnd) ? std::array{tested.left(), tested.right()}
                                                  : std::array{test.left(), terms.constant(tested.width, 1)};
  const Node bit = terms[masked[1]];
  if (!bit.is_constant() || !std::has_single_bit(bit.value)) return std::nullopt;
  const bool when_set = is_number(terms, test.right(), bit.value);
  if ((!when_set && !is_number(terms, test.right(), 0)) || !is_number(terms, select.arm(!when_set), 0))
    return std::nullopt;
  const Term value = select.arm(when_set);
  const Node shifted = terms[masked[0]];
  if (bit.value != 1 || !shifted.is(Prim::kLShr) || !terms[shifted.right()].is_constant())
    return Addend{value, masked[0], bit.value};
  const uint64_t count = terms[shifted.right()].value;
  return count < shifted.width ? std::optional(Addend{value, shifted.left(), uint64_t{1} << count}) : std::nullopt;
}

}  // namespace

Term as_counted_product(Terms& terms, Term sum) {
  if (!terms[sum].is(Prim::kAdd)) return kNoTerm;
  std::optional<Addend> all;
  for (std::vector<Term> pending = {sum}; !pending.empty();) {
    const Term term = pending.back();
    pending.pop_back();
    if (terms[term].is(Prim::kAdd)) {
      pending.insert(pending.end(), terms[term].args.begin(), terms[term].args.end());
      continue;
    }
    const std::optional<Addend> one = read_addend(terms, term);
    if (!one || (all && (one->value != all->value || one->mask != all->mask || (one->bit & all->bit) != 0)))
      return kNoTerm;
    all = Addend{one->value, one->mask, one->bit | (all ? all->bit : 0)};
  }
  const Term chosen = terms.op(Prim::kAnd, all->mask, terms.constant(terms.width(all->mask), all->bit));
  return terms.op(Prim::kMul, all->value, terms.resize(terms.op(Prim::kPopCount, chosen), terms.width(sum)));
}

}  // namespace lockstep::smt
