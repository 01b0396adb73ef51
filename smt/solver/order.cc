// What a sign and a magnitude say exactly: selections, comparisons, signs, minima, maxima and extensions.
#include "smt/solver/order.h"

#include <cmath>

#include "support/strings.h"

namespace lockstep::smt {

Z3_ast OrderTranslator::integer(uint64_t number) const { return Z3_mk_unsigned_int64(z_, number, Z3_mk_real_sort(z_)); }

OrderTranslator::Value OrderTranslator::constant(int width, uint64_t bits) const {
  return {number(1, bits & sign_bit(width)), integer(bits & (sign_bit(width) - 1)), width};
}

OrderTranslator::Value OrderTranslator::select(Z3_ast condition, const Value& a, const Value& b) const {
  return {ite(condition, a.sign, b.sign), a.width == 1 ? a.size : ite(condition, a.size, b.size), a.width};
}

Z3_ast OrderTranslator::as_number(const Value& a, bool is_signed) const {
  return ite(a.sign, pair(is_signed ? Z3_mk_sub : Z3_mk_add, a.size, integer(sign_bit(a.width))), a.size);
}

Z3_ast OrderTranslator::precedes(const Value& a, const Value& b) const {
  return ite(a.sign, any(negate(b.sign), Z3_mk_lt(z_, b.size, a.size)),
             both(negate(b.sign), Z3_mk_lt(z_, a.size, b.size)));
}

Z3_ast OrderTranslator::is_nan(const Value& a) const { return Z3_mk_gt(z_, a.size, size_of(INFINITY, a.width)); }

Z3_ast OrderTranslator::is_infinite(const Value& a) const { return equal(a.size, size_of(INFINITY, a.width)); }

OrderTranslator::Value OrderTranslator::value(Term term) {
  if (const auto found = values_.find(term); found != values_.end()) return found->second;
  terms_.budget().tick();
  const Value result = translate(term);
  return values_[term] = result;
}

OrderTranslator::Value OrderTranslator::unknown(const std::string& name, int width, std::span<const Value> args) {
  std::vector<Z3_ast> parts;
  for (const Value& arg : args) parts.insert(parts.end(), {arg.sign, arg.size});
  Z3_ast sign = function("sign." + name, sort(1), parts);
  if (width == 1) return {sign, integer(0), 1};
  Z3_ast size = function("size." + name, Z3_mk_real_sort(z_), parts);
  facts.push_back(both(at_most(integer(0), size), at_most(size, integer(sign_bit(width) - 1))));
  return {sign, size, width};
}

// As in BitTranslator, a primitive is one function wherever it has the same permissions, and that picks its NaNs too.
OrderTranslator::Value OrderTranslator::translate(Term term) {
  const Node node = terms_[term];
  if (node.is_constant()) return constant(node.width, node.value);
  if (node.form != Form::kPrim && node.form != Form::kDecision) return unknown(cat("term.", term), node.width, {});
  std::vector<Value> args;
  for (const Term arg : node.args) args.push_back(value(arg));
  if (node.branches()) return select(args[0].sign, args[1], args[2]);
  const std::string name = cat(name_of(node.prim), '/', args[0].width, '/', node.width, '/', node.permissions);
  const bool needs_no_function = has(node.prim, PrimInfo::kCompares) || node.is(Prim::kFNeg) || node.is(Prim::kFAbs);
  const Value open = needs_no_function && node.permissions == 0 ? args[0] : unknown(name, node.width, args);
  if (node.permissions != 0) return open;
  if (const std::optional<Value> known = exactly(node, args, open)) return *known;
  describe(node, args, open);
  return open;
}

// A NaN loses to a number, and two NaNs give some NaN.
OrderTranslator::Value OrderTranslator::pick(bool least, const Value& a, const Value& b, const Value& open) {
  Z3_ast are_nans = both(is_nan(a), is_nan(b));
  state(are_nans, is_nan(open));
  Z3_ast takes_first = any(is_nan(b), both(negate(is_nan(a)), least ? precedes(a, b) : precedes(b, a)));
  return select(are_nans, open, select(takes_first, a, b));
}

std::optional<OrderTranslator::Value> OrderTranslator::exactly(const Node& node, std::span<const Value> args,
                                                               const Value& open) {
  const Value& a = args.front();
  const Value& b = args.back();
  const auto truth = [&](Z3_ast holds) { return Value{holds, integer(0), 1}; };
  if (is_float_comparison(node.prim)) {
    Z3_ast ties = any(same(a, b), both(is_zero(a), is_zero(b)));
    Z3_ast holds = node.is(Prim::kFLt) ? both(precedes(a, b), negate(ties)) : any(precedes(a, b), ties);
    return truth(all({negate(is_nan(a)), negate(is_nan(b)), node.is(Prim::kFEq) ? ties : holds}));
  }
  switch (node.prim) {
    case Prim::kEq:
      return truth(same(a, b));
    case Prim::kULt:
    case Prim::kSLt:
      return truth(Z3_mk_lt(z_, as_number(a, node.is(Prim::kSLt)), as_number(b, node.is(Prim::kSLt))));
    case Prim::kZExt:
      return Value{number(1, 0), as_number(a, false), node.width};
    case Prim::kSExt: {
      Z3_ast ones = integer(sign_bit(node.width) - sign_bit(a.width));
      return Value{a.sign, ite(a.sign, pair(Z3_mk_add, a.size, ones), a.size), node.width};
    }
    case Prim::kFNeg:
      return Value{negate(a.sign), a.size, a.width};
    case Prim::kFAbs:
      return Value{number(1, 0), a.size, a.width};
    case Prim::kFMin:
    case Prim::kFMax:
      return pick(node.is(Prim::kFMin), a, b, open);
    case Prim::kFSat: {
      const Value one = constant(a.width, from_double(1, a.width));
      return select(any(is_nan(a), a.sign), constant(a.width, 0), select(at_most(a.size, one.size), a, one));
    }
    default:
      return std::nullopt;
  }
}

}  // namespace lockstep::smt
