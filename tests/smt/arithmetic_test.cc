// The two ways to reason about integers without their bits, against the values of random terms.
#include <gtest/gtest.h>

#include <ranges>

#include "smt/refine/ring.h"
#include "smt/refine/simulation.h"
#include "support/random.h"
#include "tests/smt/workbench.h"

namespace lockstep::smt {
namespace {

class RandomTerms : public Workbench {
 public:
  explicit RandomTerms(uint64_t seed) : random(seed) {}

  // Of one byte, over two unknowns.
  Term make(int depth) {
    constexpr std::array kBinary = {Prim::kAdd,  Prim::kSub,  Prim::kMul,  Prim::kAnd,      Prim::kShl,
                                    Prim::kLShr, Prim::kAShr, Prim::kUDiv, Prim::kURem,     Prim::kSDiv,
                                    Prim::kSRem, Prim::kAdd,  Prim::kAnd,  Prim::kUMulHigh, Prim::kSMulHigh};
    constexpr std::array kNumbers = {0, 1, 1, 2, 3, 4, 7, 12, 128, 253, 255};
    if (depth == 0) return unknowns[random.below(2)];
    const Term a = make(depth - 1);
    const Term b =
        random.chance(50) ? terms.constant(8, kNumbers[random.below(kNumbers.size())]) : make(random.below(depth));
    switch (random.below(10)) {
      case 0:
        return terms.op(random.chance(50) ? Prim::kNot : Prim::kPopCount, a);
      case 1:
        return terms.ite(terms.apply(std::array{Prim::kEq, Prim::kULt, Prim::kSLt}[random.below(3)], 1, a, b), make(0),
                         b);
      case 2: {
        const Term wide = terms.apply(random.chance(50) ? Prim::kZExt : Prim::kSExt, 16, a);
        const Term product = terms.op(Prim::kMul, wide, terms.resize(b, 16));
        return terms.apply(random.chance(50) ? Prim::kHighHalf : Prim::kTrunc, 8, product);
      }
      default:
        return terms.op(kBinary[random.below(kBinary.size())], a, b);
    }
  }

  // Gives the unknowns other values.
  void shuffle() {
    for (const Term symbol : unknowns) {
      Simulation::Samples samples;
      for (uint64_t& sample : samples) sample = random.below(random.chance(20) ? 2 : 256);
      simulation.set(symbol, samples);
    }
  }

  Random random;
  Simulation simulation{terms};
  std::array<Term, 2> unknowns = {terms.call({"x", Symbol::Role::kState}, 8),
                                  terms.call({"y", Symbol::Role::kState}, 8)};
};

TEST(Arithmetic, EqualPolynomialsHaveEqualValues) {
  RandomTerms r(1);
  r.shuffle();
  std::vector<Term> made;
  for (int i = 0; i < 400; ++i) {
    // The count makes it take masks and shifts apart too.
    const Term count = r.terms.op(Prim::kPopCount, r.unknowns[0]);
    made.push_back(r.terms.op(Prim::kAdd, r.make(1 + (i % 3)), count));
  }
  std::ranges::sort(made);
  made.erase(std::ranges::unique(made).begin(), made.end());
  int equal = 0;
  for (size_t i = 0; i < made.size(); ++i) {
    for (size_t j = 0; j < i; ++j) {
      // Only terms that mostly agree could be mistaken for each other.
      const auto agreements =
          std::ranges::count_if(std::views::zip(r.simulation(made[i]), r.simulation(made[j])),
                                [](const auto& pair) { return std::get<0>(pair) == std::get<1>(pair); });
      size_t steps = 20000;
      if (agreements < 20 || !equal_as_polynomials(r.terms, {}, made[i], made[j], steps)) continue;
      ++equal;
      EXPECT_TRUE(r.are_equal(made[i], made[j])) << to_string(r.terms, made[i]) << '\n' << to_string(r.terms, made[j]);
    }
  }
  EXPECT_GT(equal, 5);
}

TEST(Arithmetic, IntegersAdmitEachTrueValueAndOftenNoOther) {
  RandomTerms r(2);
  int decided = 0;
  for (int i = 0; i < 200; ++i) {
    const Term term = r.make(1 + (i % 2));
    r.shuffle();
    const auto has_value = [&](Term of, int offset) {
      return r.raw(Prim::kEq, 1, {of, r.terms.constant(8, r.simulation(of)[0] + offset)});
    };
    const auto excludes = [&](int offset) {
      const std::array given = {has_value(r.unknowns[0], 0), has_value(r.unknowns[1], 0), has_value(term, offset)};
      return r.solver.is_impossible_over_integers(given, 100000);
    };
    EXPECT_FALSE(excludes(0)) << to_string(r.terms, term);
    decided += excludes(1) ? 1 : 0;
  }
  EXPECT_GT(decided, 60);
}

}  // namespace
}  // namespace lockstep::smt
