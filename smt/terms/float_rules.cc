// Normal forms of float primitives: signs move out of products, saturation is idempotent, operands are sorted.
// None of them uses a permission; what a permission allows is for smt/refine to find.
#include <algorithm>
#include <cmath>

#include "smt/terms/rules.h"

namespace lockstep::smt {
namespace {

// Whether `node` already may be rounded to 16 bits.
bool is_relaxed_result(const Node& node) {
  return node.form == Form::kRelax ||
         (may_narrow(node) && node.width == 32 && (node.form == Form::kCross || gives_float(node.prim)));
}

// Takes the sign off `x`, and says whether there was one.
bool strip_sign(Terms& terms, Term& x) {
  const Node node = terms[x];
  if (!node.is(Prim::kFNeg) && !(node.is_constant() && (node.value & sign_bit(node.width)) != 0)) return false;
  x = terms.op(Prim::kFNeg, x);
  return true;
}

Term product(Terms& terms, Node node) {
  std::array<Term, 3> args{};
  std::ranges::copy(node.args, args.begin());
  const bool first_negative = strip_sign(terms, args[0]);
  const bool negative = first_negative != strip_sign(terms, args[1]);
  node.args = std::span(args).first(node.args.size());
  if (node.prim == Prim::kFFma) {
    Term& signed_factor = args[0] < args[1] ? args[0] : args[1];
    if (negative) signed_factor = terms.op(Prim::kFNeg, signed_factor);
    return make_commuted(terms, node);
  }
  const Term magnitude = node.prim == Prim::kFMul ? make_commuted(terms, node) : terms.make(node);
  return negative ? terms.op(Prim::kFNeg, magnitude) : magnitude;
}

Term saturate(Terms& terms, const Node& node) {
  const Node inner = terms[node.operand()];
  const Permissions more_in_inner = inner.permissions & ~node.permissions & ~kMayNarrow;
  if (!inner.is(Prim::kFSat) || more_in_inner != 0) return terms.make(node);
  return may_narrow(node) ? terms.relax(node.operand()) : node.operand();
}

Term compare(Terms& terms, const Node& node) {
  const auto turns = [&](Term x, Term y) {
    return terms[x].is(Prim::kFNeg) && (terms[y].is(Prim::kFNeg) || terms[y].is_constant());
  };
  if (turns(node.left(), node.right()) || turns(node.right(), node.left())) {
    const Term left = terms.op(Prim::kFNeg, node.right());
    return terms.apply(node.prim, 1, left, terms.op(Prim::kFNeg, node.left()), kNoTerm, node.permissions);
  }
  if (node.prim == Prim::kFEq) return make_commuted(terms, node);
  const std::optional<FloatRange> a = float_range(terms, node.left());
  const std::optional<FloatRange> b = a && !may_narrow(node) ? float_range(terms, node.right()) : std::nullopt;
  if (b && (node.prim == Prim::kFLt ? a->high < b->low : a->high <= b->low)) return kTrue;
  return terms.make(node);
}

Term convert(Terms& terms, const Node& node) {
  const Node inner = terms[node.operand()];
  if (Term magnitude = node.operand(); strip_sign(terms, magnitude)) {
    return terms.op(Prim::kFNeg, terms.apply(node.prim, node.width, magnitude, kNoTerm, kNoTerm, node.permissions));
  }
  if (inner.is(Prim::kFConvert) && terms.width(inner.operand()) == node.width && inner.width > node.width) {
    // The round trip changes at most which NaN it is, and arithmetic has left that open already.
    const Node original = terms[inner.operand()];
    const bool is_rounded = original.form == Form::kPrim && is_float_arithmetic(original.prim) && !may_narrow(original);
    if (is_rounded && gives_float(original.prim)) return inner.operand();
  }
  return terms.make(node);
}

// An operation that may round its operands needs no leave to round them beforehand.
Term absorb_relax(Terms& terms, const Node& node) {
  std::array args = {kNoTerm, kNoTerm, kNoTerm};
  bool absorbed = false;
  for (size_t i = 0; i < node.args.size(); ++i) {
    const Node arg = terms[node.args[i]];
    args[i] = arg.form == Form::kRelax ? arg.operand() : node.args[i];
    absorbed = absorbed || arg.form == Form::kRelax;
  }
  return absorbed ? terms.apply(node.prim, node.width, args[0], args[1], args[2], node.permissions) : kNoTerm;
}

}  // namespace

uint64_t round_to_half(uint64_t bits) {
  return compute(Prim::kFConvert, 32, 16, compute(Prim::kFConvert, 16, 32, bits));
}

Permissions meaningful_permissions(Prim prim, int width, int source_width, Permissions permissions) {
  if (!is_float_arithmetic(prim) || (prim == Prim::kFConvert && width > source_width)) return 0;
  if (!picks(prim)) permissions &= ~kMayPickEither;
  if (prim == Prim::kFConvert) return permissions & (kMayNarrow | kMayIgnoreSpecials);
  return (takes_float(prim) ? source_width : width) == 32 ? permissions : permissions & ~kMayNarrow;
}

Term fold_constants(Terms& terms, const Node& node) {
  std::array<uint64_t, 3> values{};
  const int source_width = terms.width(node.source());
  for (size_t i = 0; i < node.args.size(); ++i) {
    const Node arg = terms[node.args[i]];
    if (!arg.is_constant()) return kNoTerm;
    values[i] = arg.value;
    if (may_narrow(node) && takes_float(node.prim) && round_to_half(arg.value) != arg.value) return kNoTerm;
    if ((node.permissions & kMayPickEither) != 0 && std::isnan(to_double(arg.value, arg.width))) return kNoTerm;
  }
  const uint64_t result = compute(node.prim, node.width, source_width, values[0], values[1], values[2]);
  if (is_approximate(node.prim)) return kNoTerm;
  if (is_float_arithmetic(node.prim) && gives_float(node.prim)) {
    if (std::isnan(to_double(result, node.width))) return kNoTerm;
    if (result == sign_bit(node.width) && permits(node.permissions, kMayIgnoreZeroSign)) return kNoTerm;
    if (may_narrow(node) && node.width == 32 && round_to_half(result) != result) return kNoTerm;
  }
  return terms.constant(node.width, result);
}

std::optional<FloatRange> float_range(const Terms& terms, Term term, int depth) {
  const Node node = terms[term];
  if (node.is_constant()) {
    const double value = to_double(node.value, node.width);
    return std::isnan(value) ? std::nullopt : std::optional(FloatRange{value, value});
  }
  if (node.form != Form::kPrim || node.permissions != 0 || depth == 0) return std::nullopt;
  const auto of = [&](size_t i) { return float_range(terms, node.args[i], depth - 1); };
  if (node.prim == Prim::kFSat) return FloatRange{0, 1};
  if (node.prim == Prim::kFTrunc) {
    const std::optional<FloatRange> inner = of(0);
    return inner ? std::optional(FloatRange{std::trunc(inner->low), std::trunc(inner->high)}) : std::nullopt;
  }
  if (node.prim != Prim::kFMin && node.prim != Prim::kFMax) return std::nullopt;
  const std::optional<FloatRange> bound = of(1);
  if (!bound) return std::nullopt;
  const FloatRange other = of(0).value_or(FloatRange{-INFINITY, INFINITY});
  if (node.prim == Prim::kFMin) return FloatRange{std::min(other.low, bound->low), std::min(other.high, bound->high)};
  return FloatRange{std::max(other.low, bound->low), std::max(other.high, bound->high)};
}

bool is_saturated(const Terms& terms, Term term, int depth) {
  const Node node = terms[term];
  if (node.is_constant()) return node.value <= from_double(1, node.width);
  if (node.is(Prim::kFSat)) return (node.permissions & kMayPickEither) == 0;
  if (depth == 0) return false;
  const auto arg = [&](size_t i) { return is_saturated(terms, node.args[i], depth - 1); };
  if (node.is(Prim::kIte)) return arg(1) && arg(2);
  if ((node.is(Prim::kFMin) || node.is(Prim::kFMax)) && terms[node.right()].is_constant()) {
    const double bound = to_double(terms[node.right()].value, node.width);
    return (node.prim == Prim::kFMin ? bound > 0 : bound <= 1) && arg(0);
  }
  if (node.is(Prim::kFMin) || node.is(Prim::kFMax) || node.is(Prim::kFMul)) return arg(0) && arg(1);
  return (node.form == Form::kRelax || node.is(Prim::kFFlush) || node.is(Prim::kFAbs) || node.is(Prim::kFConvert)) &&
         arg(0);
}

Term simplify_relax(Terms& terms, Term value) {
  const Node node = terms[value];
  if (is_relaxed_result(node) || node.form == Form::kChoice) return value;
  if (node.is_constant() && round_to_half(node.value) == node.value) return value;
  if (node.is(Prim::kFConvert) && terms.width(node.operand()) == 16) return value;
  if (node.is(Prim::kFNeg) || node.is(Prim::kFAbs)) return terms.op(node.prim, terms.relax(node.operand()));
  if (node.is(Prim::kIte)) {
    const Term first = terms.relax(node.then());
    return terms.ite(node.condition(), first, terms.relax(node.otherwise()));
  }
  return terms.make({.form = Form::kRelax, .width = 32, .args = {&value, 1}});
}

Term simplify_float(Terms& terms, const Node& node) {
  if (may_narrow(node)) {
    if (const Term absorbed = absorb_relax(terms, node); absorbed != kNoTerm) return absorbed;
  }
  const Term a = node.source();
  const Node inner = terms[a];
  switch (node.prim) {
    case Prim::kFNeg:
      return inner.is(Prim::kFNeg) ? inner.operand() : terms.make(node);
    case Prim::kFAbs:
      return inner.is(Prim::kFNeg) || inner.is(Prim::kFAbs) ? terms.op(Prim::kFAbs, inner.operand()) : terms.make(node);
    case Prim::kFFlush:
      if (inner.is(Prim::kFNeg) || inner.is(Prim::kFAbs))
        return terms.op(inner.prim, terms.op(node.prim, inner.operand()));
      if (inner.is(Prim::kFSat) && terms[inner.operand()].is(Prim::kFFlush)) return a;
      if (inner.form == Form::kRelax && terms.op(node.prim, inner.operand()) == inner.operand()) return a;
      return inner.is(Prim::kFFlush) ? a : terms.make(node);
    case Prim::kFMul:
    case Prim::kFDiv:
    case Prim::kFFma:
      return product(terms, node);
    case Prim::kFSat:
      return saturate(terms, node);
    case Prim::kFEq:
    case Prim::kFLt:
    case Prim::kFLe:
      return compare(terms, node);
    case Prim::kFConvert:
      return convert(terms, node);
    case Prim::kFFromSigned:
    case Prim::kFFromUnsigned: {
      if (inner.width >= 32) return terms.make(node);
      const Term wide = terms.apply(node.prim == Prim::kFFromSigned ? Prim::kSExt : Prim::kZExt, 32, a);
      return terms.apply(node.prim, node.width, wide, kNoTerm, kNoTerm, node.permissions);
    }
    default:
      return is_commutative(node.prim) ? make_commuted(terms, node) : terms.make(node);
  }
}

}  // namespace lockstep::smt
