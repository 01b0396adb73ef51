// Terms as a sign and a magnitude on the real line. The patterns of floats are in the order of their magnitudes, so
// comparisons, minima and maxima are linear there, at any width, where as bits they are hard for a solver.
//
// Arithmetic is an unknown function, of which some facts are stated: when it is a NaN, a zero or infinite, its sign,
// and that rounding keeps order. Real bits satisfy all of them, so what is impossible here is impossible.
// tests/smt/order_test.cc checks that on special and random values.
#pragma once

#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "smt/solver/z3_builder.h"
#include "smt/terms/terms.h"

namespace lockstep::smt {

class OrderTranslator : Z3Builder {
 public:
  OrderTranslator(Z3_context context, const Terms& terms) : Z3Builder(context), terms_(terms) {}

  // Of a 1-bit term.
  Z3_ast operator()(Term term) { return value(term).sign; }

  std::vector<Z3_ast> facts;

 private:
  // The top bit, and the others as a number.
  struct Value {
    Z3_ast sign;
    Z3_ast size;
    int width;
  };

  // order.cc
  Value value(Term term);
  Value translate(Term term);
  Value unknown(const std::string& name, int width, std::span<const Value> args);
  std::optional<Value> exactly(const Node& node, std::span<const Value> args, const Value& open);
  Value pick(bool least, const Value& a, const Value& b, const Value& open);
  Z3_ast integer(uint64_t number) const;
  Value constant(int width, uint64_t bits) const;
  Value select(Z3_ast condition, const Value& a, const Value& b) const;
  Z3_ast as_number(const Value& a, bool is_signed) const;
  Z3_ast same(const Value& a, const Value& b) const { return both(equal(a.sign, b.sign), equal(a.size, b.size)); }
  // As floats that are no NaNs, with -0 below +0.
  Z3_ast precedes(const Value& a, const Value& b) const;

  Z3_ast at_most(Z3_ast a, Z3_ast b) const { return Z3_mk_le(z_, a, b); }
  Z3_ast differ(Z3_ast a, Z3_ast b) const { return negate(equal(a, b)); }
  Z3_ast all(std::initializer_list<Z3_ast> parts) const { return Z3_mk_and(z_, parts.size(), parts.begin()); }
  Z3_ast some(std::initializer_list<Z3_ast> parts) const { return Z3_mk_or(z_, parts.size(), parts.begin()); }
  // The pattern of that float.
  Z3_ast size_of(double real, int width) const { return integer(from_double(real, width)); }
  Z3_ast is_nan(const Value& a) const;
  Z3_ast is_infinite(const Value& a) const;
  Z3_ast is_zero(const Value& a) const { return equal(a.size, integer(0)); }
  void state(Z3_ast where, Z3_ast fact) { facts.push_back(Z3_mk_implies(z_, where, fact)); }

  // order_facts.cc. Each states what is known of `result`.
  void describe(const Node& node, std::span<const Value> args, const Value& result);
  void sum(Z3_ast where, const Value& a, const Value& b, const Value& result);
  void product(const Value& a, const Value& b, const Value& result);
  void quotient(const Value& a, const Value& b, const Value& result);
  void fused(const Value& a, const Value& b, const Value& c, const Value& result);
  void root(const Value& a, const Value& result);
  void whole(Prim prim, const Value& a, const Value& result);
  void conversion(const Value& a, const Value& result);
  void from_integer(const Value& a, bool is_signed, const Value& result);
  // Functions from magnitudes to magnitudes.
  Z3_ast size_function(const std::string& name, std::initializer_list<Z3_ast> args) const;
  Z3_ast rising(const std::string& name, Z3_ast size);
  Z3_ast product_size(const Value& a, const Value& b);
  Z3_ast rounded(bool up, Z3_ast size, int width);
  Z3_ast converted(Z3_ast size, int from, int to);

  const Terms& terms_;
  std::unordered_map<Term, Value> values_;
  std::map<std::string, std::vector<Z3_ast>> rising_arguments_;
  std::vector<std::array<Value, 3>> sums_;
};

}  // namespace lockstep::smt
