// Integer sums and products as sorted polynomials, which settles what a bit-level solver is worst at: (n + 1) * x is
// n * x + x by construction. A result that would be too large stays a plain operation, which later ones take as a
// whole.
#include <algorithm>
#include <vector>

#include "smt/terms/rules.h"

namespace lockstep::smt {
namespace {

constexpr size_t kMaxMonomials = 10;
constexpr size_t kMaxDegree = 4;
constexpr uint64_t kPlain = 1;  // Node::value of an operation that is not in normal form.

struct Monomial {
  std::array<Term, kMaxDegree> factors = {kNoTerm, kNoTerm, kNoTerm, kNoTerm};  // Sorted.
  uint64_t coefficient = 1;

  size_t degree() const { return std::ranges::find(factors, kNoTerm) - factors.begin(); }
};
using Polynomial = std::vector<Monomial>;

std::optional<Monomial> product(const Monomial& a, const Monomial& b) {
  if (a.degree() + b.degree() > kMaxDegree) return std::nullopt;
  Monomial result{.coefficient = a.coefficient * b.coefficient};
  std::merge(a.factors.begin(), a.factors.begin() + a.degree(), b.factors.begin(), b.factors.begin() + b.degree(),
             result.factors.begin());
  return result;
}

Monomial read_monomial(const Terms& terms, Term term) {
  const Node node = terms[term];
  if (node.is_constant()) return {.coefficient = node.value};
  if (!node.is(Prim::kMul) || node.value == kPlain) return {.factors = {term, kNoTerm, kNoTerm, kNoTerm}};
  return *product(read_monomial(terms, node.left()), read_monomial(terms, node.right()));
}

Polynomial read(const Terms& terms, Term term) {
  Polynomial sum;
  for (; terms[term].is(Prim::kAdd) && terms[term].value != kPlain; term = terms[term].left()) {
    sum.push_back(read_monomial(terms, terms[term].right()));
  }
  sum.push_back(read_monomial(terms, term));
  return sum;
}

// Fails if it would cancel an undefined value, two reads of which need not agree.
bool collect(const Terms& terms, Polynomial& sum, int width) {
  std::ranges::sort(sum, {}, &Monomial::factors);
  Polynomial collected;
  for (const Monomial& monomial : sum) {
    if (collected.empty() || collected.back().factors != monomial.factors) {
      collected.push_back(monomial);
      continue;
    }
    const auto undefined = [&](Term factor) { return factor != kNoTerm && terms[factor].has(kHasChoice); };
    if (std::ranges::any_of(monomial.factors, undefined)) return false;
    collected.back().coefficient += monomial.coefficient;
  }
  std::erase_if(collected, [&](const Monomial& monomial) { return (monomial.coefficient & low_bits(width)) == 0; });
  sum = std::move(collected);
  return sum.size() <= kMaxMonomials;
}

Term chain(Terms& terms, Prim prim, Term left, Term right) {
  if (left == kNoTerm) return right;
  const std::array args = {left, right};
  return terms.make({.form = Form::kPrim, .prim = prim, .width = terms[left].width, .args = args});
}

Term write(Terms& terms, const Polynomial& sum, int width) {
  Term total = kNoTerm;
  for (const Monomial& monomial : sum) {
    Term term = kNoTerm;
    for (size_t i = 0; i < monomial.degree(); ++i) term = chain(terms, Prim::kMul, term, monomial.factors[i]);
    if (term == kNoTerm || (monomial.coefficient & low_bits(width)) != 1) {
      term = chain(terms, Prim::kMul, term, terms.constant(width, monomial.coefficient));
    }
    total = chain(terms, Prim::kAdd, total, term);
  }
  return total == kNoTerm ? terms.constant(width, 0) : total;
}

std::optional<Polynomial> combine(Prim prim, Polynomial a, const Polynomial& b) {
  if (prim == Prim::kAdd) {
    a.insert(a.end(), b.begin(), b.end());
    return a;
  }
  Polynomial result;
  for (const Monomial& x : a) {
    for (const Monomial& y : b) {
      const std::optional<Monomial> both = product(x, y);
      if (!both) return std::nullopt;
      result.push_back(*both);
    }
  }
  return result;
}

}  // namespace

Term simplify_polynomial(Terms& terms, const Node& node) {
  if (node.prim == Prim::kSub) {
    const Term negated = terms.op(Prim::kMul, node.right(), terms.constant(node.width, ~uint64_t{0}));
    return terms.op(Prim::kAdd, node.left(), negated);
  }
  std::optional<Polynomial> result = combine(node.prim, read(terms, node.left()), read(terms, node.right()));
  if (result && collect(terms, *result, node.width)) return write(terms, *result, node.width);
  Node plain = node;
  plain.value = kPlain;
  return make_commuted(terms, plain);
}

}  // namespace lockstep::smt
