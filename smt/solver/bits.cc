#include "smt/solver/bits.h"

#include <cmath>

#include "smt/terms/rules.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

bool is_costly(Prim prim) { return has(prim, PrimInfo::kCostly); }

}  // namespace

bool is_abstracted(const Terms& terms, Term term) {
  const Node node = terms[term];
  if (node.form != Form::kPrim || node.permissions != 0 || !is_costly(node.prim)) return false;
  if (node.prim != Prim::kMul || !terms[node.right()].is_constant()) return true;
  const uint64_t factor = terms[node.right()].value;
  return std::min(std::popcount(factor), std::popcount(-factor & low_bits(node.width))) > 3;
}

Z3_ast BitTranslator::operator()(Term term) {
  if (const auto found = translated.find(term); found != translated.end()) return found->second;
  terms_.budget().tick();
  Z3_ast result = translate(term, terms_[term]);
  reached.push_back(term);
  return translated[term] = result;
}

Z3_ast BitTranslator::translate(Term term, const Node& node) {
  if (node.is_constant()) return number(node.width, node.value);
  if (query_.cut.contains(term)) return function(cat("term.", term), sort(node.width));
  std::vector<Z3_ast> args;
  for (const Term arg : node.form == Form::kCross ? node.args.first(2) : node.args) args.push_back((*this)(arg));
  const auto call = [&](const std::string& name, int width) {
    return function(cat(name, '/', node.width), sort(width), args);
  };
  switch (node.form) {
    case Form::kLane:
      return call("lane", 32);
    case Form::kSize:
      return call("subgroup_size", 32);
    case Form::kCall:
      return call(terms_.symbol(term).name, node.width);
    case Form::kChoice:
      return call(cat("undefined.", node.value), node.width);
    case Form::kRelax:
      return call("relaxed", node.width);
    case Form::kEither:
      return ite(call("in_32_bits", 1), args[0], args[1]);
    case Form::kCross:
      // Agreement of two masks or operands in one lane says nothing about the others, so they are part of the name.
      return call(cat("across.", hex(node.value), '.', node.permissions, '.', node.mask(), '.', node.operand()),
                  node.width);
    default:
      return node.prim == Prim::kIte ? ite(args[0], args[1], args[2]) : primitive(term, node, args);
  }
}

Z3_ast BitTranslator::primitive(Term term, const Node& node, Args args) {
  if ((node.permissions & ~kMayPickEither) != 0 || is_opaque(node.prim)) return unknown(node, args);
  const bool precise = query_.all_precise || query_.precise.contains(term) || !is_abstracted(terms_, term);
  if (!is_costly(node.prim)) return !is_float(node.prim) ? integer(node, args) : float_by_bits(node, args);
  circuits += precise && (query_.all_precise || is_abstracted(terms_, term)) ? 1 : 0;
  if (!is_float(node.prim) && (query_.all_precise || !is_abstracted(terms_, term))) return integer(node, args);
  // The unknown function stays, so that a precise operation still agrees with one that is not. It also picks the NaN.
  Z3_ast result = unknown(node, args);
  if (precise) {
    axioms.push_back(!is_float(node.prim) ? equal(result, integer(node, args)) : float_definition(node, args, result));
  } else if (node.prim == Prim::kPopCount) {
    Z3_ast zero = number(node.width, 0);
    axioms.push_back(both(Z3_mk_bvule(z_, result, number(node.width, node.width)),
                          equal(equal(result, zero), equal(args[0], zero))));
  }
  return result;
}

Z3_ast BitTranslator::unknown(const Node& node, Args args) {
  const std::string name =
      cat(name_of(node.prim), '/', terms_.width(node.source()), '/', node.width, '/', node.permissions);
  Z3_ast result = function(name, sort(node.width), args);
  if (is_commutative(node.prim)) {
    std::vector<Z3_ast> swapped(args.begin(), args.end());
    std::swap(swapped[0], swapped[1]);
    axioms.push_back(equal(result, function(name, sort(node.width), swapped)));
  }
  return result;
}

Z3_ast BitTranslator::count_bits(const Node& node, Z3_ast a) {
  const auto bit = [&](int index) { return Z3_mk_extract(z_, index, index, a); };
  if (node.prim == Prim::kReverse) {
    Z3_ast reversed = bit(0);
    for (int i = 1; i < node.width; ++i) reversed = Z3_mk_concat(z_, reversed, bit(i));
    return reversed;
  }
  Z3_ast count = number(8, node.prim == Prim::kPopCount ? 0 : node.width);
  for (int i = 0; i < node.width; ++i) {
    Z3_ast set = Z3_mk_zero_ext(z_, 7, bit(i));
    count = node.prim == Prim::kPopCount ? Z3_mk_bvadd(z_, count, set)
                                         : ite(equal(set, number(8, 1)), number(8, node.width - 1 - i), count);
  }
  return Z3_mk_zero_ext(z_, node.width - 8, count);
}

Z3_ast BitTranslator::integer(const Node& node, Args args) {
  Z3_ast a = args[0];
  Z3_ast b = args.back();
  const int from = terms_.width(node.source());
  const auto high_product = [&](auto extend) {
    return Z3_mk_extract(z_, (2 * from) - 1, from, Z3_mk_bvmul(z_, extend(z_, from, a), extend(z_, from, b)));
  };
  // clang-format off
  switch (node.prim) {
    case Prim::kEq: return equal(a, b);
    case Prim::kULt: return Z3_mk_bvult(z_, a, b);
    case Prim::kSLt: return Z3_mk_bvslt(z_, a, b);
    case Prim::kNot: return Z3_mk_bvnot(z_, a);
    case Prim::kAnd: return Z3_mk_bvand(z_, a, b);
    case Prim::kOr: return Z3_mk_bvor(z_, a, b);
    case Prim::kXor: return Z3_mk_bvxor(z_, a, b);
    case Prim::kAdd: return Z3_mk_bvadd(z_, a, b);
    case Prim::kSub: return Z3_mk_bvsub(z_, a, b);
    case Prim::kMul: return Z3_mk_bvmul(z_, a, b);
    case Prim::kUDiv: return Z3_mk_bvudiv(z_, a, b);
    case Prim::kURem: return Z3_mk_bvurem(z_, a, b);
    case Prim::kSDiv: return Z3_mk_bvsdiv(z_, a, b);
    case Prim::kSRem: return Z3_mk_bvsrem(z_, a, b);
    case Prim::kUMulHigh: return high_product(Z3_mk_zero_ext);
    case Prim::kSMulHigh: return high_product(Z3_mk_sign_ext);
    case Prim::kShl: return Z3_mk_bvshl(z_, a, b);
    case Prim::kLShr: return Z3_mk_bvlshr(z_, a, b);
    case Prim::kAShr: return Z3_mk_bvashr(z_, a, b);
    case Prim::kZExt: return Z3_mk_zero_ext(z_, node.width - from, a);
    case Prim::kSExt: return Z3_mk_sign_ext(z_, node.width - from, a);
    case Prim::kTrunc: return Z3_mk_extract(z_, node.width - 1, 0, a);
    case Prim::kHighHalf: return Z3_mk_extract(z_, from - 1, node.width, a);
    case Prim::kConcat: return Z3_mk_concat(z_, a, b);
    default: return count_bits(node, a);
  }
  // clang-format on
}

Z3_ast BitTranslator::is_nan(Z3_ast a, int width) {
  return Z3_mk_bvugt(z_, Z3_mk_bvand(z_, a, number(width, sign_bit(width) - 1)),
                     number(width, from_double(INFINITY, width)));
}

// In the order of the numbers, with -0 below +0.
Z3_ast BitTranslator::ordered_below(Z3_ast a, Z3_ast b, int width) {
  Z3_ast both_negative = Z3_mk_bvslt(z_, Z3_mk_bvand(z_, a, b), number(width, 0));
  return ite(both_negative, Z3_mk_bvult(z_, b, a), Z3_mk_bvslt(z_, a, b));
}

// The float primitives that do not round, and so need no float theory.
Z3_ast BitTranslator::float_by_bits(const Node& node, Args args) {
  const int width = terms_.width(node.source());
  Z3_ast a = args[0];
  Z3_ast b = args.back();
  const auto mask = [&](Z3_ast x, uint64_t bits) { return Z3_mk_bvand(z_, x, number(width, bits)); };
  Z3_ast zero = number(width, 0);
  if (node.prim == Prim::kFNeg) return Z3_mk_bvxor(z_, a, number(width, sign_bit(width)));
  if (node.prim == Prim::kFAbs) return mask(a, sign_bit(width) - 1);
  if (node.prim == Prim::kFFlush)
    return ite(equal(mask(a, from_double(INFINITY, width)), zero), mask(a, sign_bit(width)), a);
  Z3_ast has_nan = any(is_nan(a, width), is_nan(b, width));
  if (is_float_comparison(node.prim)) {
    Z3_ast same = any(equal(a, b), equal(mask(Z3_mk_bvor(z_, a, b), sign_bit(width) - 1), zero));
    if (node.prim == Prim::kFEq) return both(negate(has_nan), same);
    Z3_ast below = ordered_below(a, b, width);
    return both(negate(has_nan), node.prim == Prim::kFLt ? both(below, negate(same)) : any(below, same));
  }
  Z3_ast some_nan = unknown(node, args);
  axioms.push_back(is_nan(some_nan, width));
  const auto pick = [&](const char* which) {
    return function(cat(name_of(node.prim), '/', width, which), sort(1), args);
  };
  if (node.prim == Prim::kFSat) {
    Z3_ast one = number(width, from_double(1, width));
    Z3_ast of_nan = node.permissions == 0 ? zero : ite(pick("/nan"), some_nan, ite(pick("/one"), one, zero));
    return ite(has_nan, of_nan, ite(Z3_mk_bvslt(z_, a, zero), zero, ite(Z3_mk_bvslt(z_, one, a), one, a)));
  }
  Z3_ast of_nan = ite(is_nan(a, width), ite(is_nan(b, width), some_nan, b), a);
  if (node.permissions != 0) of_nan = ite(pick("/nan"), some_nan, of_nan);
  Z3_ast below = ordered_below(a, b, width);
  return ite(has_nan, of_nan, node.prim == Prim::kFMin ? ite(below, a, b) : ite(below, b, a));
}

Z3_sort BitTranslator::float_sort(int width) {
  uses_floats = true;
  if (width == 16) return Z3_mk_fpa_sort_16(z_);
  return width == 32 ? Z3_mk_fpa_sort_32(z_) : Z3_mk_fpa_sort_64(z_);
}

Z3_ast BitTranslator::to_integer(const Node& node, Z3_ast x) {
  const bool is_signed = node.prim == Prim::kFToSigned;
  const int width = std::max(32, terms_.width(node.operand()));
  Z3_ast toward_zero = Z3_mk_fpa_rtz(z_);
  Z3_ast whole =
      Z3_mk_fpa_round_to_integral(z_, toward_zero, Z3_mk_fpa_to_fp_float(z_, toward_zero, x, float_sort(width)));
  const auto real = [&](double value) {
    return Z3_mk_fpa_to_fp_bv(z_, number(width, from_double(value, width)), float_sort(width));
  };
  const double limit = std::ldexp(1.0, is_signed ? node.width - 1 : node.width);
  Z3_ast fits = both(Z3_mk_fpa_geq(z_, whole, real(is_signed ? -limit : 0)), Z3_mk_fpa_lt(z_, whole, real(limit)));
  return ite(fits, (is_signed ? Z3_mk_fpa_to_sbv : Z3_mk_fpa_to_ubv)(z_, toward_zero, whole, node.width),
             number(node.width, 0));
}

Z3_ast BitTranslator::float_definition(const Node& node, Args args, Z3_ast result) {
  const auto arg = [&](size_t i) { return Z3_mk_fpa_to_fp_bv(z_, args[i], float_sort(terms_.width(node.args[i]))); };
  if (!gives_float(node.prim)) return equal(result, to_integer(node, arg(0)));
  Z3_ast even = Z3_mk_fpa_rne(z_);
  Z3_sort to = float_sort(node.width);
  const auto is = [&](Z3_ast value) { return equal(Z3_mk_fpa_to_fp_bv(z_, result, to), value); };
  // clang-format off
  switch (node.prim) {
    case Prim::kFAdd: return is(Z3_mk_fpa_add(z_, even, arg(0), arg(1)));
    case Prim::kFMul: return is(Z3_mk_fpa_mul(z_, even, arg(0), arg(1)));
    case Prim::kFDiv: return is(Z3_mk_fpa_div(z_, even, arg(0), arg(1)));
    case Prim::kFFma: return is(Z3_mk_fpa_fma(z_, even, arg(0), arg(1), arg(2)));
    case Prim::kFSqrt: return is(Z3_mk_fpa_sqrt(z_, even, arg(0)));
    case Prim::kFFloor: return is(Z3_mk_fpa_round_to_integral(z_, Z3_mk_fpa_rtn(z_), arg(0)));
    case Prim::kFCeil: return is(Z3_mk_fpa_round_to_integral(z_, Z3_mk_fpa_rtp(z_), arg(0)));
    case Prim::kFTrunc: return is(Z3_mk_fpa_round_to_integral(z_, Z3_mk_fpa_rtz(z_), arg(0)));
    case Prim::kFRoundEven: return is(Z3_mk_fpa_round_to_integral(z_, even, arg(0)));
    case Prim::kFConvert: return is(Z3_mk_fpa_to_fp_float(z_, even, arg(0), to));
    case Prim::kFFromSigned: return is(Z3_mk_fpa_to_fp_signed(z_, even, args[0], to));
    default: return is(Z3_mk_fpa_to_fp_unsigned(z_, even, args[0], to));
  }
  // clang-format on
}

}  // namespace lockstep::smt
