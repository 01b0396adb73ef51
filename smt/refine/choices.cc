#include "smt/refine/choices.h"

#include <cmath>
#include <set>
#include <unordered_map>

#include "smt/terms/rules.h"
#include "support/strings.h"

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
    if (node.form == Form::kEither) return (*this)(narrowed_ ? node.narrow() : node.full());
    if (node.branches()) return (*this)(node.arm((*this)(node.condition()) != 0));
    std::array<uint64_t, 3> args{};
    for (size_t i = 0; i < node.args.size(); ++i) args[i] = (*this)(node.args[i]);
    if (node.form == Form::kChoice) return args[0];
    if (node.form == Form::kRelax) return narrowed_ ? round_to_half(args[0]) : args[0];
    const bool rounds = narrowed_ && (node.permissions & kMayNarrow) != 0 && !is_opaque(node.prim);
    for (size_t i = 0; rounds && takes_float(node.prim) && i < node.args.size(); ++i) args[i] = round_to_half(args[i]);
    const uint64_t result = compute(node.prim, node.width, terms_.width(node.source()), args[0], args[1], args[2]);
    return rounds && gives_float(node.prim) && node.width == 32 ? round_to_half(result) : result;
  }

  const Terms& terms_;
  bool narrowed_;
  std::unordered_map<Term, uint64_t> values_;
};

// The float operations within a few steps of `term`, and their operands.
void add_region(const Terms& terms, Term term, int depth, std::set<Term>& region) {
  const Node node = terms[term];
  region.insert(term);
  const bool on_floats = node.branches() || (node.form == Form::kPrim && is_float(node.prim));
  if (depth == 0 || (!on_floats && node.form != Form::kRelax)) return;
  for (const Term arg : node.args) add_region(terms, arg, depth - 1, region);
}

bool is_arithmetic(const Node& node) {
  return node.form == Form::kPrim && is_float_arithmetic(node.prim) && !node.is(Prim::kFConvert);
}

// Where the arm that a term's outer selections lead to has some property.
template <typename Test>
Term where_arm(Terms& terms, Term term, Test test) {
  return Rewriter(terms, [&](Rewriter& self, Term at) {
    const Node node = terms[at];
    if (!node.is_selection()) return test(at) ? kTrue : kFalse;
    const Term first = self(node.then());
    return terms.ite(node.condition(), first, self(node.otherwise()));
  })(term);
}

}  // namespace

bool is_real_operation(const Node& node) {
  return node.form == Form::kPrim &&
         (is_field_operation(node.prim) || picks(node.prim) || is_float_comparison(node.prim));
}

bool is_fast(const Node& node) {
  constexpr Permissions kFast = kMayRewrite | kMayIgnoreSpecials;
  return is_real_operation(node) && (node.permissions & kFast) == kFast;
}

// x + -0, x * 1 and x / 1 are x, also for both zeros; x + 0 is not. A product with 1 or -1 in an fma is exact. min(x,
// x) is x, fsat leaves [+0, 1] alone, a whole number rounds to itself, and a narrower float survives a round trip. Z3
// proves each in normalisation_test.cc.
Term without_identity(Terms& terms, Term term) {
  const Node node = terms[term];
  if (node.form != Form::kPrim) return kNoTerm;
  const Term x = node.source();
  switch (node.prim) {
    case Prim::kFAdd:
      return is_number(terms, node.right(), -0.0) ? x : kNoTerm;
    case Prim::kFMul:
    case Prim::kFDiv:
      return is_number(terms, node.right(), 1) ? x : kNoTerm;
    case Prim::kFFma:
      if (!is_number(terms, node.right(), 1) && !is_number(terms, node.right(), -1)) return kNoTerm;
      return terms.apply(Prim::kFAdd, node.width, is_number(terms, node.right(), 1) ? x : terms.op(Prim::kFNeg, x),
                         node.addend(), kNoTerm, node.permissions);
    case Prim::kFMin:
    case Prim::kFMax:
      return x == node.right() ? x : kNoTerm;
    case Prim::kFSat:
      if (terms[x].is(Prim::kFSat))
        return terms.with_permissions(x, terms[x].permissions & (node.permissions | kMayNarrow));
      return is_saturated(terms, x) ? x : kNoTerm;
    case Prim::kFFloor:
    case Prim::kFCeil:
    case Prim::kFTrunc:
    case Prim::kFRoundEven:
      return terms[x].form == Form::kPrim && has(terms[x].prim, PrimInfo::kWhole) ? x : kNoTerm;
    case Prim::kFConvert: {
      const Node inner = terms[x];
      const bool undoes =
          inner.is(Prim::kFConvert) && inner.width > node.width && terms.width(inner.operand()) == node.width;
      return undoes ? inner.operand() : kNoTerm;
    }
    default:
      return kNoTerm;
  }
}

// Evaluating as written is always permitted, and so is narrowing every operation that says it may be narrowed.
// An approximate primitive gets the C library's value, which lies within any accuracy that Vulkan asks for.
std::optional<uint64_t> ground_value(const Terms& terms, Term term, bool narrowed) {
  return terms[term].has(kHasSymbol) ? std::nullopt : std::optional(Ground(terms, narrowed)(term));
}

// Erased are only the permissions that all of BEFORE's own operations have, so AFTER's are among those. Whatever has
// another, or is shared and rounds, becomes an unknown: the identity must then hold for every value that it may take.
std::optional<std::array<Term, 2>> as_written(Terms& terms, Term before, Term after) {
  constexpr int kDepth = 4;
  std::array<std::set<Term>, 2> regions;
  add_region(terms, before, kDepth, regions[0]);
  add_region(terms, after, kDepth, regions[1]);
  std::optional<Permissions> common;
  for (const Term term : regions[0]) {
    const Node node = terms[term];
    const Permissions permitted = node.permissions | (picks(node.prim) ? 0 : kMayPickEither);
    if (!regions[1].contains(term) && is_arithmetic(node)) common = common.value_or(permitted) & permitted;
  }
  if (!common) return std::nullopt;
  const Permissions erased = *common & ~kMayPickEither;
  Rewriter plain(terms, [&](Rewriter& self, Term term) {
    const Node node = terms[term];
    if (node.is_constant()) return term;
    const bool shared = regions[0].contains(term) && regions[1].contains(term);
    const bool is_before = regions[0].contains(term) && !shared;
    const bool inside =
        std::ranges::all_of(node.args, [&](Term arg) { return regions[0].contains(arg) || regions[1].contains(arg); });
    if (node.form == Form::kRelax && (erased & kMayNarrow) != 0) return self(node.operand());
    const bool opens = node.branches() || (node.form == Form::kPrim && is_float(node.prim) && !is_opaque(node.prim));
    const Permissions left = is_before ? 0 : node.permissions & ~erased;
    if (!opens || !inside || (left & ~kMayPickEither) != 0 || (shared && rounds(node.prim) && takes_float(node.prim)))
      return terms.call({cat("operand.", term)}, node.width);
    std::array<Term, 3> args = {kNoTerm, kNoTerm, kNoTerm};
    for (size_t i = 0; i < node.args.size(); ++i) args[i] = self(node.args[i]);
    return terms.apply(node.prim, node.width, args[0], args[1], args[2], node.permissions & kMayPickEither);
  });
  return std::array{plain(before), plain(after)};
}

// This excuses AFTER, so it may say too little but never too much: a value that is merely computed from one is left
// out.
Term is_undefined(Terms& terms, Term term) {
  if (!terms[term].has(kHasChoice)) return kFalse;
  return where_arm(terms, term, [&](Term arm) { return terms[arm].form == Form::kChoice; });
}

// Vulkan does not say which NaN arithmetic gives. Negation and flushing keep a NaN a NaN, so they are looked through;
// an absolute value fixes its sign bit, and a loaded NaN has its bits.
Term is_arithmetic_result(Terms& terms, Term term) {
  return where_arm(terms, term, [&](Term arm) {
    Node node = terms[arm];
    while (node.is(Prim::kFNeg) || node.is(Prim::kFFlush)) node = terms[node.operand()];
    return node.form == Form::kPrim && is_float_arithmetic(node.prim) && gives_float(node.prim);
  });
}

Term is_saturated_result(Terms& terms, Term term) {
  return where_arm(terms, term, [&](Term arm) { return is_saturated(terms, arm); });
}

// A selection is tainted by its condition and by the arm that it takes, and anything else by any operand.
// For BEFORE that is the assumption in docs/trust.md; for AFTER it says too much, which costs only a proof.
Rewriter make_taint(Terms& terms) {
  return {terms, [&terms](Rewriter& self, Term term) {
            const Node node = terms[term];
            if (!node.has(kHasChoice)) return kFalse;
            if (node.form == Form::kChoice) return kTrue;
            if (node.branches()) {
              const Term of_condition = self(node.condition());
              const Term first = self(node.then());
              return terms.any(of_condition, terms.ite(node.condition(), first, self(node.otherwise())));
            }
            Term tainted = kFalse;
            for (const Term arg : node.args) tainted = terms.any(tainted, self(arg));
            return tainted;
          }};
}

// Each step picks one of the values that a term may take, so the result is one behaviour of BEFORE, and showing that
// AFTER equals it is enough. What AFTER has too stays open, since there the two make the same choice.
Rewriter make_settler(Terms& terms, const Cone& kept, Settling how) {
  return {terms, [&terms, &kept, how](Rewriter& self, Term term) {
            if (kept.contains(term)) return term;
            if (const auto value = ground_value(terms, term, false)) return terms.constant(terms.width(term), *value);
            const Term rebuilt = self.descend(term);
            const Node node = terms[rebuilt];
            if (kept.contains(rebuilt)) return rebuilt;
            if (node.form == Form::kChoice) return node.plain();
            if (how == Settling::kOpen) return rebuilt;
            if (node.form == Form::kRelax || node.form == Form::kEither) return node.plain();
            const Term operand = without_identity(terms, rebuilt);
            if (operand != kNoTerm) return operand;
            const bool clamps_at_zero =
                node.is(Prim::kFSat) ||
                (node.is(Prim::kFMax) && terms[node.right()].is_constant() && terms[node.right()].value == 0);
            const bool passes =
                how == Settling::kPassingZeros && clamps_at_zero && permits(node.permissions, kMayIgnoreZeroSign);
            const Term source = passes ? node.source() : kNoTerm;
            const Term plain = terms.with_permissions(rebuilt, 0);
            return passes ? terms.ite(terms.apply(Prim::kFEq, 1, source, terms.real(terms.width(source), 0)), source,
                                      plain)
                          : plain;
          }};
}

}  // namespace lockstep::smt
