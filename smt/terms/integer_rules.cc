// Normal forms of boolean and integer primitives. `or` is written with `and` and `not`, and `not` moves out of `xor`,
// so that De Morgan's laws hold by construction; truncation moves towards the leaves.
#include <algorithm>
#include <bit>
#include <utility>

#include "smt/terms/rules.h"

namespace lockstep::smt {
namespace {

Term complement(Terms& terms, Term a) { return terms.op(Prim::kNot, a); }

// Two reads of an undefined value need not agree, so such a term is not known to equal itself.
bool surely_same(const Terms& terms, Term a, Term b) { return a == b && !terms[a].has(kHasChoice); }

Term mask_with(Terms& terms, const Node& node, Term x, uint64_t mask) {
  const uint64_t ones = possible_ones(terms, x);
  if ((ones & mask) == 0) return terms.constant(node.width, 0);
  if ((ones & ~mask) == 0) return x;
  const Node inner = terms[x];
  if (inner.is(Prim::kAnd) && terms[inner.right()].is_constant()) {
    return terms.op(Prim::kAnd, inner.left(), terms.constant(node.width, mask & terms[inner.right()].value));
  }
  if (inner.is(Prim::kNot) && terms[inner.operand()].is(Prim::kAnd)) {
    const std::span<const Term> sides = terms[inner.operand()].args;
    for (const int side : {0, 1}) {
      if ((possible_ones(terms, complement(terms, sides[side])) & mask) != 0) continue;
      return terms.op(Prim::kAnd, complement(terms, sides[1 - side]), terms.constant(node.width, mask));
    }
  }
  return make_commuted(terms, node);
}

// A shift moves all bits alike, so it comes out of a bitwise operation that makes 0 of the zeros that it shifts in.
// Z3 has to try every count to see that. kNoTerm unless both operands are shifted by one unknown count.
Term hoist_shift(Terms& terms, const Node& node) {
  std::array<Node, 2> shifts;
  std::array<bool, 2> is_inverted{};
  for (const int side : {0, 1}) {
    shifts[side] = terms[node.args[side]];
    is_inverted[side] = shifts[side].is(Prim::kNot);
    if (is_inverted[side]) shifts[side] = terms[shifts[side].operand()];
  }
  const Prim shift = shifts[0].prim;
  if ((shift != Prim::kShl && shift != Prim::kLShr && shift != Prim::kAShr) || !shifts[0].is(shift) ||
      !shifts[1].is(shift) || !surely_same(terms, shifts[0].right(), shifts[1].right()) ||
      terms[shifts[0].right()].is_constant())
    return kNoTerm;
  const Term left = is_inverted[0] ? complement(terms, shifts[0].left()) : shifts[0].left();
  const Term inner = terms.op(node.prim, left, is_inverted[1] ? complement(terms, shifts[1].left()) : shifts[1].left());
  if (!is_inverted[0] || !is_inverted[1]) return terms.op(shift, inner, shifts[0].right());
  return complement(terms, terms.op(shift, complement(terms, inner), shifts[0].right()));
}

Term conjunction(Terms& terms, const Node& node) {
  for (const int side : {0, 1}) {
    const Term x = node.args[side];
    const Node other = terms[node.args[1 - side]];
    if (other.is_constant()) return mask_with(terms, node, x, other.value);
    if (other.is(Prim::kNot) && surely_same(terms, x, other.operand())) return terms.constant(node.width, 0);
  }
  if (const Term hoisted = hoist_shift(terms, node); hoisted != kNoTerm) return hoisted;
  return surely_same(terms, node.left(), node.right()) ? node.left() : make_commuted(terms, node);
}

Term exclusive_or(Terms& terms, const Node& node) {
  for (const int side : {0, 1}) {
    const Term x = node.args[side];
    const Term y = node.args[1 - side];
    const Node other = terms[y];
    if (other.is_constant() && other.value == 0) return x;
    if (other.is(Prim::kNot) || (other.is_constant() && (other.value & sign_bit(node.width)) != 0)) {
      return complement(terms, terms.op(Prim::kXor, x, complement(terms, y)));
    }
  }
  // Neither operand is inverted by now.
  if (const Term hoisted = hoist_shift(terms, node); hoisted != kNoTerm) return hoisted;
  return surely_same(terms, node.left(), node.right()) ? terms.constant(node.width, 0) : make_commuted(terms, node);
}

// Both kTrunc and kHighHalf.
Term take_part(Terms& terms, const Node& node) {
  const Node whole = terms[node.operand()];
  const bool low = node.prim == Prim::kTrunc;
  const auto part = [&](size_t i) { return terms.apply(node.prim, node.width, whole.args[i]); };
  if (whole.form == Form::kChoice) return terms.choice(part(0), whole.value);
  if (whole.form == Form::kEither) {
    const Term full = part(0);
    return terms.either(full, part(1));
  }
  if (whole.is(Prim::kConcat)) return low ? terms.resize(whole.right(), node.width) : whole.left();
  if (whole.is(Prim::kNot)) return complement(terms, part(0));
  if (whole.is(Prim::kAnd) || whole.is(Prim::kXor) || (low && (whole.is(Prim::kAdd) || whole.is(Prim::kMul)))) {
    const Term first = part(0);
    return terms.op(whole.prim, first, part(1));
  }
  if (low && (whole.is(Prim::kZExt) || whole.is(Prim::kSExt) || whole.is(Prim::kTrunc))) {
    const Term inner = whole.operand();
    return terms.width(inner) >= node.width ? terms.resize(inner, node.width)
                                            : terms.apply(whole.prim, node.width, inner);
  }
  if (low && whole.is(Prim::kLShr) && 2 * node.width == whole.width &&
      whole.right() == terms.constant(whole.width, node.width))
    return terms.apply(Prim::kHighHalf, node.width, whole.left());
  if (!low && whole.is(Prim::kZExt)) return terms.constant(node.width, 0);
  return terms.make(node);
}

Term extend(Terms& terms, const Node& node) {
  const Node inner = terms[node.operand()];
  if (inner.is(node.prim) || inner.is(Prim::kZExt)) return terms.apply(inner.prim, node.width, inner.operand());
  if (node.prim == Prim::kZExt && inner.is(Prim::kAnd) && terms[inner.right()].is_constant()) {
    const Term mask = terms.resize(inner.right(), node.width);
    return terms.op(Prim::kAnd, terms.resize(inner.left(), node.width), mask);
  }
  return terms.make(node);
}

Term join_halves(Terms& terms, const Node& node) {
  const Node high = terms[node.left()];
  const Node low = terms[node.right()];
  if (high.is(Prim::kHighHalf) && low.is(Prim::kTrunc) && high.operand() == low.operand()) return high.operand();
  return high.is_constant() && high.value == 0 ? terms.resize(node.right(), node.width) : terms.make(node);
}

// Shifts, and unsigned divisions by a power of two.
Term by_constant(Terms& terms, const Node& node) {
  const Term x = node.left();
  if (!terms[node.right()].is_constant()) return terms[x].is_constant() && terms[x].value == 0 ? x : terms.make(node);
  const uint64_t k = terms[node.right()].value;
  const auto number = [&](uint64_t value) { return terms.constant(node.width, value); };
  if (node.prim == Prim::kShl) return terms.op(Prim::kMul, x, number(k < node.width ? uint64_t{1} << k : 0));
  if (node.prim == Prim::kLShr || node.prim == Prim::kAShr) return k == 0 ? x : terms.make(node);
  if (!std::has_single_bit(k)) return terms.make(node);
  return node.prim == Prim::kUDiv ? terms.op(Prim::kLShr, x, number(std::countr_zero(k)))
                                  : terms.op(Prim::kAnd, x, number(k - 1));
}

// The quotients and remainders that a compiler folds. Dividing by zero gives all ones and leaves the dividend.
Term divide(Terms& terms, const Node& node) {
  const bool is_quotient = node.prim == Prim::kUDiv || node.prim == Prim::kSDiv;
  const Term zero = terms.constant(node.width, 0);
  const Term one = terms.constant(node.width, 1);
  const Term minus_one = terms.constant(node.width, ~uint64_t{0});
  if (node.left() == zero || surely_same(terms, node.left(), node.right()))
    return is_quotient ? terms.ite(terms.equal(node.right(), zero), minus_one, node.left() == zero ? zero : one) : zero;
  if (node.prim == Prim::kUDiv || node.prim == Prim::kURem) return by_constant(terms, node);
  if (node.right() != one && node.right() != minus_one) return terms.make(node);
  return is_quotient ? terms.op(Prim::kMul, node.left(), node.right()) : zero;
}

Term compare(Terms& terms, const Node& node) {
  const Term a = node.left();
  const Term b = node.right();
  if (surely_same(terms, a, b)) return node.prim == Prim::kEq ? kTrue : kFalse;
  if (node.prim == Prim::kEq) return make_commuted(terms, node);
  if (node.prim == Prim::kSLt && (possible_ones(terms, a) | possible_ones(terms, b)) < sign_bit(terms.width(a)))
    return terms.below(a, b);
  if (node.prim == Prim::kULt && terms[a].is_constant() && terms[a].value == 0) return terms.negate(terms.equal(b, a));
  if (node.prim == Prim::kULt && terms[b].is_constant()) {
    if (terms[b].value == 0) return kFalse;
    if (possible_ones(terms, a) < terms[b].value) return kTrue;
  }
  return terms.make(node);
}

Term count_ones(Terms& terms, const Node& node) {
  if (node.width != 64) return terms.make(node);
  const Term low = terms.op(Prim::kPopCount, terms.resize(node.operand(), 32));
  const Term high = terms.op(Prim::kPopCount, terms.apply(Prim::kHighHalf, 32, node.operand()));
  return terms.resize(terms.op(Prim::kAdd, low, high), 64);
}

}  // namespace

Term make_commuted(Terms& terms, Node node) {
  std::array<Term, 3> args{};
  std::ranges::copy(node.args, args.begin());
  const auto rank = [&](Term term) { return std::pair(terms[term].is_constant(), term); };
  if (rank(args[1]) < rank(args[0])) std::swap(args[0], args[1]);
  node.args = std::span(args).first(node.args.size());
  return terms.make(node);
}

uint64_t possible_ones(const Terms& terms, Term term, int depth) {
  const Node node = terms[term];
  const uint64_t all = low_bits(node.width);
  if (node.is_constant()) return node.value;
  if (node.form == Form::kLane) return kMaxLanes - 1;
  if (node.form != Form::kPrim || depth == 0) return all;
  const auto of = [&](size_t i) { return possible_ones(terms, node.args[i], depth - 1); };
  switch (node.prim) {
    case Prim::kIte:
      return of(1) | of(2);
    case Prim::kAnd:
      return of(0) & of(1);
    case Prim::kXor:
      return of(0) | of(1);
    case Prim::kZExt:
    case Prim::kTrunc:
      return of(0) & all;
    case Prim::kLShr:
      return terms[node.right()].is_constant() ? compute(node.prim, node.width, node.width, of(0), of(1)) : all;
    case Prim::kPopCount:
      return (2 * node.width) - 1;
    case Prim::kFToUnsigned: {
      const std::optional<FloatRange> range = float_range(terms, node.operand());
      if (!range || range->low < 0 || range->high > 1e9) return all;
      return low_bits(std::bit_width(static_cast<uint64_t>(range->high))) & all;
    }
    default:
      return all;
  }
}

Term simplify_boolean(Terms& terms, const Node& node) {
  const Term a = node.source();
  const Term b = node.args.back();
  switch (node.prim) {
    case Prim::kNot:
      return terms.negate(a);
    case Prim::kAnd:
      return terms.both(a, b);
    case Prim::kOr:
      return terms.any(a, b);
    case Prim::kXor:
      return terms.ite(a, terms.negate(b), b);
    case Prim::kEq:
      return terms.ite(a, b, terms.negate(b));
    case Prim::kZExt:
      return terms.ite(a, terms.constant(node.width, 1), terms.constant(node.width, 0));
    default:
      return terms.make(node);
  }
}

Term simplify_integer(Terms& terms, const Node& node) {
  const Term a = node.source();
  switch (node.prim) {
    case Prim::kNot:
      return terms[a].is(Prim::kNot) ? terms[a].operand() : terms.make(node);
    case Prim::kAnd:
      return conjunction(terms, node);
    case Prim::kOr: {
      const Term not_a = complement(terms, a);
      return complement(terms, terms.op(Prim::kAnd, not_a, complement(terms, node.right())));
    }
    case Prim::kXor:
      return exclusive_or(terms, node);
    case Prim::kAdd:
    case Prim::kSub:
    case Prim::kMul:
      return simplify_polynomial(terms, node);
    case Prim::kShl:
    case Prim::kLShr:
    case Prim::kAShr:
      return by_constant(terms, node);
    case Prim::kUDiv:
    case Prim::kURem:
    case Prim::kSDiv:
    case Prim::kSRem:
      return divide(terms, node);
    case Prim::kEq:
    case Prim::kULt:
    case Prim::kSLt:
      return compare(terms, node);
    case Prim::kTrunc:
    case Prim::kHighHalf:
      return take_part(terms, node);
    case Prim::kZExt:
    case Prim::kSExt:
      return extend(terms, node);
    case Prim::kConcat:
      return join_halves(terms, node);
    case Prim::kPopCount:
      return count_ones(terms, node);
    default:
      return is_commutative(node.prim) ? make_commuted(terms, node) : terms.make(node);
  }
}

}  // namespace lockstep::smt
