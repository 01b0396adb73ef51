#include "smt/solver/reals.h"

#include <utility>

#include "support/strings.h"

namespace lockstep::smt {

Z3_ast RealTranslator::operator()(Term term) {
  if (const auto found = translated_.find(term); found != translated_.end()) return found->second;
  Z3_ast result = translate(term);
  return translated_[term] = result;
}

Z3_ast RealTranslator::is_defined(Term term) {
  Z3_ast always = Z3_mk_true(z_);
  if (const auto atom = expression_.atoms.find(term); atom != expression_.atoms.end()) {
    // What a condition guards may be no number elsewhere: a quotient, a root, or memory that holds anything.
    const Node node = terms_[atom->second];
    const bool is_number =
        node.width == 1 || (node.form == Form::kPrim && !takes_float(node.prim) && gives_float(node.prim));
    return !is_number ? function(cat("defined.", atom->second), sort(1)) : always;
  }
  if (const auto found = defined_.find(term); found != defined_.end()) return found->second;
  const Node node = terms_[term];
  std::vector<Z3_ast> parts;
  for (const Term arg : node.args) parts.push_back(is_defined(arg));
  if (node.branches() && parts[1] != parts[2]) parts = {parts[0], ite((*this)(node.condition()), parts[1], parts[2])};
  divides = divides || node.is(Prim::kFDiv);
  if (node.is(Prim::kFDiv)) parts.push_back(negate(equal((*this)(node.right()), real(0))));
  std::erase(parts, always);
  return defined_[term] = parts.empty() ? always : Z3_mk_and(z_, parts.size(), parts.data());
}

// Exactly: every double is a ratio of integers.
Z3_ast RealTranslator::real(double value) {
  return Z3_simplify(z_, Z3_mk_fpa_to_real(z_, Z3_mk_fpa_numeral_double(z_, value, Z3_mk_fpa_sort_64(z_))));
}

Z3_ast RealTranslator::translate(Term term) {
  const Node node = terms_[term];
  if (const auto atom = expression_.atoms.find(term); atom != expression_.atoms.end()) {
    return function(cat("real.", atom->second), node.width == 1 ? sort(1) : Z3_mk_real_sort(z_));
  }
  if (node.is_constant()) return node.width == 1 ? number(1, node.value) : real(to_double(node.value, node.width));
  if (node.form == Form::kRelax || node.form == Form::kChoice) return (*this)(node.plain());
  if (node.branches()) {
    Z3_ast condition = (*this)(node.condition());
    Z3_ast then = (*this)(node.then());
    return ite(condition, then, (*this)(node.otherwise()));
  }
  Z3_ast a = (*this)(node.source());
  Z3_ast b = arity(node.prim) > 1 ? (*this)(node.right()) : nullptr;
  const auto least = [&](Z3_ast x, Z3_ast y) { return ite(Z3_mk_lt(z_, x, y), x, y); };
  const auto most = [&](Z3_ast x, Z3_ast y) { return ite(Z3_mk_lt(z_, x, y), y, x); };
  // clang-format off
  switch (node.prim) {
    case Prim::kFConvert: return a;
    case Prim::kFNeg: return Z3_mk_unary_minus(z_, a);
    case Prim::kFAbs: return most(a, Z3_mk_unary_minus(z_, a));
    case Prim::kFEq: return equal(a, b);
    case Prim::kFLt: return Z3_mk_lt(z_, a, b);
    case Prim::kFLe: return Z3_mk_le(z_, a, b);
    case Prim::kFAdd: return pair(Z3_mk_add, a, b);
    case Prim::kFMul: return pair(Z3_mk_mul, a, b);
    case Prim::kFFma: return pair(Z3_mk_add, pair(Z3_mk_mul, a, b), (*this)(node.addend()));
    case Prim::kFMin: return least(a, b);
    case Prim::kFMax: return most(a, b);
    case Prim::kFSat: return least(most(a, real(0)), real(1));
    case Prim::kFDiv: return Z3_mk_div(z_, a, b);
    default: std::unreachable();
  }
  // clang-format on
}

}  // namespace lockstep::smt
