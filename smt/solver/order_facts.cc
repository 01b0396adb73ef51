// What is stated about float arithmetic. Nearly all of it follows from two things: rounding to nearest treats both
// signs alike, so a result's magnitude is a function of magnitudes; and it keeps order and changes no float, so a
// result lies on the same side of any float as the exact one does.
#include <cmath>

#include "smt/solver/order.h"
#include "support/strings.h"

namespace lockstep::smt {
namespace {

constexpr std::array kWidths = {16, 32, 64};
// Each pair of like operations costs a fact.
constexpr size_t kMaxRelated = 6;

// Every whole number up to this is a float of that width, and from half of it on every float is whole.
double last_whole(int width) { return std::ldexp(1.0, width == 16 ? 11 : (width == 32 ? 24 : 53)); }

}  // namespace

Z3_ast OrderTranslator::size_function(const std::string& name, std::initializer_list<Z3_ast> args) const {
  return function(name, Z3_mk_real_sort(z_), args);
}

// A function that does not fall. It is asked only about magnitudes that are no NaN's, and may rise on beyond those.
Z3_ast OrderTranslator::rising(const std::string& name, Z3_ast size) {
  Z3_ast result = size_function(name, {size});
  std::vector<Z3_ast>& others = rising_arguments_[name];
  if (others.size() >= kMaxRelated || std::ranges::contains(others, size)) return result;
  for (Z3_ast other : others) {
    state(at_most(other, size), at_most(size_function(name, {other}), result));
    state(at_most(size, other), at_most(result, size_function(name, {other})));
  }
  others.push_back(size);
  return result;
}

void OrderTranslator::describe(const Node& node, std::span<const Value> args, const Value& result) {
  const Value& a = args[0];
  if (has(node.prim, PrimInfo::kWhole)) whole(node.prim, a, result);
  if (node.is(Prim::kFMul)) product(a, args[1], result);
  if (node.is(Prim::kFDiv)) quotient(a, args[1], result);
  if (node.is(Prim::kFFma)) fused(a, args[1], args[2], result);
  if (node.is(Prim::kFSqrt)) root(a, result);
  if (node.is(Prim::kFConvert)) conversion(a, result);
  if (node.is(Prim::kFFromSigned) || node.is(Prim::kFFromUnsigned))
    from_integer(a, node.is(Prim::kFFromSigned), result);
  if (node.is(Prim::kFToSigned) || node.is(Prim::kFToUnsigned)) {
    // It depends only on the whole part.
    const Value part = {a.sign, rounded(false, a.size, a.width), a.width};
    state(negate(is_nan(a)), same(result, unknown(cat("of_whole.", name_of(node.prim), a.width, '/', node.width),
                                                  node.width, {&part, 1})));
  }
  if (!node.is(Prim::kFAdd)) return;
  sum(number(1, 1), a, args[1], result);
  // Of two sums with one term in common, that with the lesser other term is no greater.
  if (sums_.size() >= 2 * kMaxRelated) return;
  const std::array<std::array<Value, 3>, 2> orders = {{{a, args[1], result}, {args[1], a, result}}};
  for (const auto& [shared, own, total] : orders) {
    for (const auto& [other_shared, other, other_total] : sums_) {
      if (shared.size != other_shared.size || shared.sign != other_shared.sign || other.width != own.width) continue;
      Z3_ast are_numbers = negate(any(is_nan(total), is_nan(other_total)));
      state(both(are_numbers, negate(precedes(other, own))), negate(precedes(other_total, total)));
      state(both(are_numbers, negate(precedes(own, other))), negate(precedes(total, other_total)));
    }
  }
  sums_.append_range(orders);
}

// With denormals, a sum is zero only if its terms cancel. That zero is positive unless both terms are negative.
void OrderTranslator::sum(Z3_ast where, const Value& a, const Value& b, const Value& result) {
  Z3_ast opposed = differ(a.sign, b.sign);
  state(where, equal(is_nan(result), some({is_nan(a), is_nan(b), all({is_infinite(a), is_infinite(b), opposed})})));
  where = both(where, negate(is_nan(result)));
  Z3_ast first_leads = at_most(b.size, a.size);
  Z3_ast larger = ite(first_leads, a.size, b.size);
  Z3_ast smaller = ite(first_leads, b.size, a.size);
  Z3_ast cancels = both(opposed, equal(a.size, b.size));
  state(where, equal(result.size, size_function(cat("sum", a.width), {larger, smaller, opposed})));
  state(where, equal(result.sign, both(negate(cancels), ite(first_leads, a.sign, b.sign))));
  state(where, equal(is_zero(result), any(cancels, equal(larger, integer(0)))));
  state(where, ite(opposed, at_most(result.size, larger), at_most(larger, result.size)));
  state(both(where, some({equal(smaller, integer(0)), is_infinite(a), is_infinite(b)})), equal(result.size, larger));
}

Z3_ast OrderTranslator::product_size(const Value& a, const Value& b) {
  const std::string name = cat("product", a.width);
  Z3_ast size = size_function(name, {a.size, b.size});
  facts.push_back(equal(size, size_function(name, {b.size, a.size})));
  return size;
}

void OrderTranslator::product(const Value& a, const Value& b, const Value& result) {
  Z3_ast is_invalid = any(both(is_infinite(a), is_zero(b)), both(is_zero(a), is_infinite(b)));
  facts.push_back(equal(is_nan(result), some({is_nan(a), is_nan(b), is_invalid})));
  Z3_ast where = negate(is_nan(result));
  state(where, both(equal(result.sign, differ(a.sign, b.sign)), equal(result.size, product_size(a, b))));
  Z3_ast one = size_of(1, a.width);
  for (const auto& [x, y] : {std::pair(a, b), std::pair(b, a)}) {
    state(both(where, any(is_zero(x), is_infinite(x))), equal(result.size, x.size));
    state(both(where, at_most(y.size, one)), at_most(result.size, x.size));
    state(both(where, at_most(one, y.size)), at_most(x.size, result.size));
  }
}

void OrderTranslator::quotient(const Value& a, const Value& b, const Value& result) {
  Z3_ast is_invalid = any(both(is_zero(a), is_zero(b)), both(is_infinite(a), is_infinite(b)));
  facts.push_back(equal(is_nan(result), some({is_nan(a), is_nan(b), is_invalid})));
  Z3_ast where = negate(is_nan(result));
  Z3_ast size = size_function(cat("quotient", a.width), {a.size, b.size});
  state(where, both(equal(result.sign, differ(a.sign, b.sign)), equal(result.size, size)));
  state(both(where, any(is_zero(a), is_infinite(b))), is_zero(result));
  state(both(where, any(is_infinite(a), is_zero(b))), is_infinite(result));
  state(both(where, at_most(b.size, size_of(1, a.width))), at_most(a.size, result.size));
  state(both(where, at_most(size_of(1, a.width), b.size)), at_most(result.size, a.size));
}

// Where the product needs no rounding, it is a sum. Where nothing is added to a product that is not zero, it is that.
void OrderTranslator::fused(const Value& a, const Value& b, const Value& c, const Value& result) {
  const Value rounded_product = unknown(cat("fused_product", a.width), a.width, std::array{a, b});
  product(a, b, rounded_product);
  Z3_ast one = size_of(1, a.width);
  Z3_ast has_zero = any(is_zero(a), is_zero(b));
  Z3_ast is_exact =
      some({has_zero, is_nan(rounded_product), is_infinite(a), is_infinite(b), equal(a.size, one), equal(b.size, one)});
  sum(is_exact, rounded_product, c, result);
  Z3_ast where = negate(is_exact);
  state(where, equal(is_nan(result), is_nan(c)));
  state(both(where, is_zero(c)), same(result, rounded_product));
  state(both(where, is_infinite(c)), same(result, c));
  where = both(where, negate(is_nan(c)));
  Z3_ast opposed = differ(rounded_product.sign, c.sign);
  const std::string name = cat("fused", a.width);
  for (const auto& [x, y] : {std::pair(a, b), std::pair(b, a)}) {
    state(where, equal(result.size, size_function(name, {x.size, y.size, c.size, opposed})));
    Z3_ast follows_addend = function(name + ".follows", sort(1), std::array{x.size, y.size, c.size, opposed});
    state(both(where, negate(is_zero(result))), equal(equal(result.sign, c.sign), follows_addend));
  }
  state(both(where, negate(opposed)), both(equal(result.sign, c.sign), at_most(c.size, result.size)));
}

void OrderTranslator::root(const Value& a, const Value& result) {
  facts.push_back(equal(is_nan(result), any(is_nan(a), both(a.sign, negate(is_zero(a))))));
  state(negate(is_nan(result)),
        all({equal(result.sign, a.sign), equal(is_zero(result), is_zero(a)), equal(is_infinite(result), is_infinite(a)),
             equal(result.size, rising(cat("root", a.width), a.size))}));
}

// The magnitude of the next whole number toward zero, or away from it. A NaN's stays as it is.
Z3_ast OrderTranslator::rounded(bool up, Z3_ast size, int width) {
  const std::array names = {cat("down", width), cat("up", width)};
  Z3_ast low = rising(names[0], size);
  Z3_ast high = rising(names[1], size);
  Z3_ast one = size_of(1, width);
  Z3_ast large = size_of(last_whole(width) / 2, width);
  facts.push_back(all({at_most(integer(0), low), at_most(low, size), at_most(size, high),
                       equal(equal(low, size), equal(high, size)),
                       ite(at_most(one, size), at_most(one, low),
                           both(equal(low, integer(0)), any(equal(size, integer(0)), equal(high, one)))),
                       ite(at_most(large, size), equal(low, size), at_most(high, large))}));
  state(equal(size, one), equal(high, one));
  for (const std::string& name : names)
    facts.push_back(both(equal(size_function(name, {low}), low), equal(size_function(name, {high}), high)));
  return up ? high : low;
}

void OrderTranslator::whole(Prim prim, const Value& a, const Value& result) {
  facts.push_back(equal(is_nan(result), is_nan(a)));
  Z3_ast goes_up = number(1, 0);
  if (prim == Prim::kFFloor || prim == Prim::kFCeil) goes_up = prim == Prim::kFFloor ? a.sign : negate(a.sign);
  if (prim == Prim::kFRoundEven) goes_up = function(cat("is_nearer_up", a.width), sort(1), {&a.size, 1});
  Z3_ast size = ite(goes_up, rounded(true, a.size, a.width), rounded(false, a.size, a.width));
  state(negate(is_nan(a)), both(equal(result.sign, a.sign), equal(result.size, size)));
  // The same whole number is reached in a wider type.
  for (const int width : kWidths) {
    if (width <= a.width || prim != Prim::kFTrunc) continue;
    Z3_ast wide = size_function(cat("down", width), {converted(a.size, a.width, width)});
    state(negate(is_nan(a)), equal(converted(result.size, a.width, width), wide));
  }
}

Z3_ast OrderTranslator::converted(Z3_ast size, int from, int to) {
  return from == to ? size : rising(cat("convert", from, '/', to), size);
}

// A widening loses nothing, so converting its result is converting its source.
void OrderTranslator::conversion(const Value& a, const Value& result) {
  facts.push_back(equal(is_nan(result), is_nan(a)));
  Z3_ast where = negate(is_nan(a));
  state(where, both(equal(result.sign, a.sign), equal(result.size, converted(a.size, a.width, result.width))));
  for (const double both_hold : {0.0, 1.0, double{INFINITY}}) {
    Z3_ast from = size_of(both_hold, a.width);
    Z3_ast to = size_of(both_hold, result.width);
    state(both(where, at_most(a.size, from)), at_most(result.size, to));
    state(both(where, at_most(from, a.size)), at_most(to, result.size));
    if (a.width < result.width) state(equal(result.size, to), equal(a.size, from));
  }
  for (const int width : kWidths) {
    if (a.width < result.width && width != result.width)
      state(where, equal(converted(result.size, result.width, width), converted(a.size, a.width, width)));
  }
}

// Rounding twice is rounding once if the first is exact, or if the integer is beyond the range of the last type.
void OrderTranslator::from_integer(const Value& a, bool is_signed, const Value& result) {
  Z3_ast amount = as_number(a, is_signed);
  Z3_ast is_negative = is_signed ? a.sign : number(1, 0);
  amount = ite(is_negative, Z3_mk_unary_minus(z_, amount), amount);
  const auto at_width = [&](int width) { return rising(cat("from_integer", width), amount); };
  facts.push_back(
      all({equal(result.sign, is_negative), equal(result.size, at_width(result.width)), negate(is_nan(result)),
           ite(equal(amount, integer(0)), is_zero(result), at_most(size_of(1, result.width), result.size))}));
  if (result.width > 16) facts.push_back(negate(is_infinite(result)));
  Z3_ast is_exact = at_most(amount, integer(static_cast<uint64_t>(last_whole(result.width))));
  for (const int width : kWidths) {
    if (width != result.width)
      state(width == 16 ? number(1, 1) : is_exact, equal(converted(result.size, result.width, width), at_width(width)));
  }
}

}  // namespace lockstep::smt
