#include "smt/refine/choices.h"

#include <cmath>
#include <unordered_map>

#include "smt/terms/rules.h"

namespace lockstep::smt {
namespace {

bool is_number(const Terms& terms, Term term, double value) {
  const Node node = terms[term];
  return node.is_constant() && node.value == from_double(value, node.width);
}

class Ground {
 public:
  Ground(const Terms& terms, bool narrowed) : terms_(terms), narrowed_(narrowed) {}

  uint64_t operator()(Term term) {
    if (const auto found = values_.find(term); found != values_.end()) return found->second;
    const uint64_t value = evaluate(terms_[term]);
    return values_[term] = value;
  }

 private:
  uint64_t evaluate(const Node& node) {
    if (node.is_constant()) return node.value;
    if (node.form == Form::kEither) return (*this)(node.args[narrowed_ ? 1 : 0]);
    std::array<uint64_t, 3> args{};
    for (size_t i = 0; i < node.args.size(); ++i) args[i] = (*this)(node.args[i]);
    if (node.form == Form::kChoice) return args[0];
    if (node.form == Form::kRelax) return narrowed_ ? round_to_half(args[0]) : args[0];
    const bool rounds = narrowed_ && (node.permissions & kMayNarrow) != 0 && node.prim < Prim::kFLdexp;
    for (size_t i = 0; rounds && takes_float(node.prim) && i < node.args.size(); ++i) args[i] = round_to_half(args[i]);
    const uint64_t result = compute(node.prim, node.width, terms_.width(node.args[0]), args[0], args[1], args[2]);
    return rounds && gives_float(node.prim) && node.width == 32 ? round_to_half(result) : result;
  }

  const Terms& terms_;
  bool narrowed_;
  std::unordered_map<Term, uint64_t> values_;
};

// Where the arm that a term's outer selections lead to has some property.
template <typename Test>
Term where_arm(Terms& terms, Term term, Test test) {
  return Rewriter(terms, [&](Rewriter& self, Term at) {
    const Node node = terms[at];
    if (!node.is(Prim::kIte) || node.width == 1) return test(node) ? kTrue : kFalse;
    const Term first = self(node.args[1]);
    return terms.ite(node.args[0], first, self(node.args[2]));
  })(term);
}

}  // namespace

bool is_fast(const Node& node) {
  constexpr uint8_t kFast = kMayRewrite | kMayIgnoreSpecials;
  const bool is_real = (node.prim >= Prim::kFEq && node.prim <= Prim::kFSat && node.prim != Prim::kFSqrt);
  return node.form == Form::kPrim && is_real && (node.permissions & kFast) == kFast;
}

Term without_identity(Terms& terms, Term term) {
  const Node node = terms[term];
  if (node.form != Form::kPrim) return kNoTerm;
  const Term x = node.args[0];
  switch (node.prim) {
    case Prim::kFAdd:
      return is_number(terms, node.args[1], -0.0) ? x : kNoTerm;
    case Prim::kFMul:
    case Prim::kFDiv:
      return is_number(terms, node.args[1], 1) ? x : kNoTerm;
    case Prim::kFMin:
    case Prim::kFMax:
      return x == node.args[1] ? x : kNoTerm;
    case Prim::kFSat:
      return is_saturated(terms, x) ? x : kNoTerm;
    case Prim::kFConvert: {
      const Node inner = terms[x];
      const bool undoes =
          inner.is(Prim::kFConvert) && inner.width > node.width && terms.width(inner.args[0]) == node.width;
      return undoes ? inner.args[0] : kNoTerm;
    }
    default:
      return kNoTerm;
  }
}

std::optional<uint64_t> ground_value(const Terms& terms, Term term, bool narrowed) {
  return terms[term].has(kHasSymbol) ? std::nullopt : std::optional(Ground(terms, narrowed)(term));
}

Term is_undefined(Terms& terms, Term term) {
  if (!terms[term].has(kHasChoice)) return kFalse;
  return where_arm(terms, term, [](const Node& node) { return node.form == Form::kChoice; });
}

Term is_arithmetic_result(Terms& terms, Term term) {
  return where_arm(terms, term, [&](Node node) {
    while (node.is(Prim::kFNeg) || node.is(Prim::kFFlush)) node = terms[node.args[0]];
    return node.form == Form::kPrim && is_float_arithmetic(node.prim) && gives_float(node.prim);
  });
}

Rewriter make_taint(Terms& terms) {
  return {terms, [&terms](Rewriter& self, Term term) {
            const Node node = terms[term];
            if (!node.has(kHasChoice)) return kFalse;
            if (node.form == Form::kChoice) return kTrue;
            Term tainted = self(node.args[0]);
            if (node.is(Prim::kIte) || node.form == Form::kDecision) {
              const Term first = self(node.args[1]);
              return terms.any(tainted, terms.ite(node.args[0], first, self(node.args[2])));
            }
            for (const Term arg : node.args) tainted = terms.any(tainted, self(arg));
            return tainted;
          }};
}

Rewriter make_settler(Terms& terms, const Cone& kept, bool keep_permissions) {
  return {terms, [&terms, &kept, keep_permissions](Rewriter& self, Term term) {
            if (kept.contains(term)) return term;
            if (const auto value = ground_value(terms, term, false)) return terms.constant(terms.width(term), *value);
            const Term rebuilt = self.descend(term);
            const Node node = terms[rebuilt];
            if (kept.contains(rebuilt)) return rebuilt;
            if (node.form == Form::kChoice) return node.args[0];
            if (keep_permissions) return rebuilt;
            if (node.form == Form::kRelax || node.form == Form::kEither) return node.args[0];
            const Term operand = without_identity(terms, rebuilt);
            return operand != kNoTerm ? operand : terms.with_permissions(rebuilt, 0);
          }};
}

}  // namespace lockstep::smt
