// Terms as Z3 bit-vectors. Floats stay bit-vectors too, since Z3's float sort has a single NaN.
#pragma once

#include <unordered_map>
#include <vector>

#include "smt/solver/solver.h"
#include "smt/solver/z3_builder.h"

namespace lockstep::smt {

class BitTranslator : Z3Builder {
 public:
  BitTranslator(Z3_context context, const Terms& terms, const Query& query)
      : Z3Builder(context), terms_(terms), query_(query) {}

  Z3_ast operator()(Term term);

  std::vector<Z3_ast> axioms;
  std::vector<Term> reached;
  std::unordered_map<Term, Z3_ast> translated;
  bool uses_floats = false;
  size_t circuits = 0;  // Multipliers, dividers and float operations that Z3 has to spell out.

 private:
  using Args = std::span<const Z3_ast>;

  Z3_ast translate(Term term, const Node& node);
  Z3_ast primitive(Term term, const Node& node, Args args);
  Z3_ast unknown(const Node& node, Args args);
  Z3_ast integer(const Node& node, Args args);
  Z3_ast count_bits(const Node& node, Z3_ast a);
  Z3_ast float_by_bits(const Node& node, Args args);
  Z3_ast float_definition(const Node& node, Args args, Z3_ast result);
  Z3_ast to_integer(const Node& node, Z3_ast x);
  Z3_sort float_sort(int width);
  Z3_ast is_nan(Z3_ast a, int width);
  Z3_ast ordered_below(Z3_ast a, Z3_ast b, int width);

  const Terms& terms_;
  const Query& query_;
};

}  // namespace lockstep::smt
