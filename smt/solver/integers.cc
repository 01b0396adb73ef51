#include "smt/solver/integers.h"

#include <algorithm>
#include <bit>

#include "smt/terms/rules.h"
#include "support/strings.h"

namespace lockstep::smt {

Z3_ast IntegerTranslator::operator()(Term term) {
  if (const auto found = translated_.find(term); found != translated_.end()) return found->second;
  terms_.budget().tick();
  Z3_ast result = translate(term);
  return translated_[term] = result;
}

Z3_ast IntegerTranslator::integer(Wide value) const {
  std::string digits;
  for (Wide rest = value < 0 ? -value : value; digits.empty() || rest != 0; rest /= 10)
    digits.insert(digits.begin(), static_cast<char>('0' + (rest % 10)));
  return Z3_mk_numeral(z_, (value < 0 ? '-' + digits : digits).c_str(), Z3_mk_int_sort(z_));
}

Z3_ast IntegerTranslator::translate(Term term) {
  const Node node = terms_[term];
  if (node.is_constant()) return node.width == 1 ? number(1, node.value) : integer(node.value);
  if (node.branches()) {
    Z3_ast condition = (*this)(node.condition());
    Z3_ast then = (*this)(node.then());
    return ite(condition, then, (*this)(node.otherwise()));
  }
  if (Z3_ast linear = node.form == Form::kPrim ? primitive(term) : nullptr) return linear;
  Z3_ast unknown = function(cat("integer.", term), node.width == 1 ? sort(1) : Z3_mk_int_sort(z_));
  if (node.width != 1)
    ranges.push_back(
        both(Z3_mk_le(z_, integer(0), unknown), Z3_mk_le(z_, unknown, integer(possible_ones(terms_, term)))));
  return unknown;
}

Z3_ast IntegerTranslator::as_signed(Term term) {
  const int width = terms_.width(term);
  Z3_ast value = (*this)(term);
  return ite(Z3_mk_lt(z_, value, integer(sign_bit(width))), value, pair(Z3_mk_sub, value, integer(Wide{1} << width)));
}

// Something that is congruent to it. A whole sum then wraps around only once.
Z3_ast IntegerTranslator::unwrapped(Term term) {
  const Node node = terms_[term];
  if (node.is_constant()) return integer(to_signed(node.value, node.width));
  if (node.is(Prim::kAdd)) {
    Z3_ast left = terms_[node.left()].value == 0 ? unwrapped(node.left()) : (*this)(node.left());
    return pair(Z3_mk_add, left, node.value == 0 ? unwrapped(node.right()) : (*this)(node.right()));
  }
  if (!node.is(Prim::kMul) || !terms_[node.right()].is_constant()) return (*this)(term);
  return times((*this)(node.left()), to_signed(terms_[node.right()].value, node.width));
}

Z3_ast IntegerTranslator::primitive(Term term) {
  const Node node = terms_[term];
  const int from = terms_.width(node.source());
  const auto compare = [&](auto relation, auto read) {
    Z3_ast left = read(node.left());
    return relation(z_, left, read(node.right()));
  };
  const auto as_unsigned = [&](Term arg) { return (*this)(arg); };
  // clang-format off
  switch (node.prim) {
    case Prim::kEq: return compare(Z3_mk_eq, as_unsigned);
    case Prim::kULt: return compare(Z3_mk_lt, as_unsigned);
    case Prim::kSLt: return compare(Z3_mk_lt, [&](Term arg) { return as_signed(arg); });
    case Prim::kAdd: return wrap(unwrapped(term), node.width);
    case Prim::kNot: return pair(Z3_mk_sub, integer(low_bits(node.width)), (*this)(node.operand()));
    case Prim::kZExt: return (*this)(node.operand());
    case Prim::kSExt: return wrap(as_signed(node.operand()), node.width);
    case Prim::kTrunc: return wrap((*this)(node.operand()), node.width);
    case Prim::kHighHalf: return over((*this)(node.operand()), Wide{1} << (from - node.width));
    default: return node.args.size() == 2 && terms_[node.right()].is_constant() && !is_float(node.prim) ? by_constant(node) : nullptr;
  }
  // clang-format on
}

Z3_ast IntegerTranslator::by_constant(const Node& node) {
  const int width = node.width;
  const uint64_t k = terms_[node.right()].value;
  const Wide signed_k = to_signed(k, width);
  if (k == 0) return nullptr;
  Z3_ast x = (*this)(node.left());
  const auto signed_quotient = [&] {
    Z3_ast dividend = as_signed(node.left());
    const Wide size = signed_k < 0 ? -signed_k : signed_k;
    Z3_ast toward_zero =
        ite(Z3_mk_lt(z_, dividend, integer(0)), times(over(times(dividend, -1), size), -1), over(dividend, size));
    return times(toward_zero, signed_k < 0 ? -1 : 1);
  };
  const Wide power = Wide{1} << std::min<uint64_t>(k, width);
  // clang-format off
  switch (node.prim) {
    case Prim::kMul: return wrap(times(x, signed_k), width);
    case Prim::kUDiv: return over(x, k);
    case Prim::kURem: return Z3_mk_mod(z_, x, integer(k));
    case Prim::kSDiv: return wrap(signed_quotient(), width);
    case Prim::kSRem: return wrap(pair(Z3_mk_sub, x, times(signed_quotient(), signed_k)), width);
    case Prim::kLShr: return over(x, power);
    case Prim::kAShr: return wrap(over(as_signed(node.left()), power), width);
    case Prim::kUMulHigh: return over(times(x, k), Wide{1} << width);
    case Prim::kSMulHigh: return wrap(over(times(as_signed(node.left()), signed_k), Wide{1} << width), width);
    default: break;
  }
  // clang-format on
  // A mask whose ones are in one run.
  const int low = std::countr_zero(k);
  const int length = std::countr_one(k >> low);
  if (!node.is(Prim::kAnd) || std::popcount(k) != length) return nullptr;
  return times(wrap(over(x, Wide{1} << low), length), Wide{1} << low);
}

}  // namespace lockstep::smt
