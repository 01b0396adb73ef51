// The facts that the solver is told about float arithmetic hold of real bits, and settle what they are meant to.
#include <gtest/gtest.h>

#include <cmath>

#include "support/random.h"
#include "tests/smt/workbench.h"

namespace lockstep::smt {
namespace {

constexpr uint32_t kNoLimit = 0;

// Some operations on special and random values, each with the value that it really has.
class Sample : public Workbench {
 public:
  Sample(uint64_t seed, int width) : random_(seed) {
    for (int i = 0; i < 3; ++i) add(unknown(std::to_string(i), width), some_float(width));
    for (int i = 0; i < 6; ++i) add_operation();
  }

  std::vector<Term> facts;

 private:
  struct Known {
    Term term;
    uint64_t bits;
  };

  uint64_t some_float(int width) {
    constexpr std::array kReals = {0.0,        0.0,    0.5,     1.0,     1.0,    1.5,    2.0,    2.5,  3.0,
                                   1024.0,     2048.0, 65504.0, 65520.0, 0x1p23, 0x1p24, 0x1p52, 1e30, double{INFINITY},
                                   double{NAN}};
    const uint64_t special = from_double(random_.pick(kReals), width);
    const std::array<uint64_t, 8> choices = {
        special,     special,          special,        special + 1,
        special - 1, random_.below(3), random_.next(), (uint64_t{1} << random_.below(width)) + random_.below(3)};
    return (random_.pick(choices) ^ (random_.chance(40) ? sign_bit(width) : 0)) & low_bits(width);
  }

  void add(Term term, uint64_t bits) {
    if (terms.width(term) >= 16) known_.push_back({term, bits});
    facts.push_back(raw(Prim::kEq, 1, {term, terms.constant(terms.width(term), bits)}));
  }

  void add_operation() {
    using enum Prim;
    constexpr std::array kPrims = {
        kFAdd,     kFAdd,     kFAdd,     kFMul,        kFMul,          kFDiv,      kFFma,        kFFma,
        kFSqrt,    kFMin,     kFMax,     kFSat,        kFFloor,        kFCeil,     kFTrunc,      kFRoundEven,
        kFConvert, kFConvert, kFConvert, kFFromSigned, kFFromUnsigned, kFToSigned, kFToUnsigned, kFNeg,
        kFAbs,     kFEq,      kFLt,      kFLe,         kULt,           kSLt,       kZExt,        kSExt};
    const Prim prim = random_.pick(kPrims);
    const Known first = random_.pick(known_);
    const int from = terms.width(first.term);
    int width = has(prim, PrimInfo::kCompares) ? 1 : from;
    if (has(prim, PrimInfo::kConverts)) width = 16 << random_.below(3);
    if (prim == kZExt || prim == kSExt) width = 64;
    if (width == from && (prim == kFConvert || prim == kZExt || prim == kSExt)) return;
    std::vector<Term> args = {first.term};
    std::array<uint64_t, 3> bits = {first.bits};
    while (std::ssize(args) < arity(prim)) {
      const Known other = random_.pick(known_);
      if (terms.width(other.term) != from) continue;
      bits[args.size()] = other.bits;
      args.push_back(other.term);
    }
    add(raw(prim, width, args), compute(prim, width, from, bits[0], bits[1], bits[2]));
  }

  Random random_;
  std::vector<Known> known_;
};

TEST(Order, WhatReallyHappensIsNeverImpossible) {
  for (uint64_t seed = 0; seed < 1000; ++seed) {
    Sample sample(seed, 16 << (seed % 3));
    ASSERT_FALSE(sample.solver.is_impossible_in_order(sample.facts, kNoLimit)) << seed;
  }
}

TEST(Order, SettlesSignsZerosAndComparisonsAtEveryWidth) {
  using enum Prim;
  for (const int width : {16, 32, 64}) {
    Workbench w;
    const Term a = w.unknown("a", width);
    const Term b = w.unknown("b", width);
    const Term zero = w.terms.real(width, 0);
    const auto op = [&](Prim prim, const std::vector<Term>& args) {
      return w.raw(prim, has(prim, PrimInfo::kCompares) ? 1 : width, args);
    };
    const auto always = [&](Term claim) {
      return w.solver.is_impossible_in_order(std::array{w.raw_not(claim)}, kNoLimit);
    };
    const auto never = [&](Term claim) { return always(w.raw_not(claim)); };
    EXPECT_TRUE(never(op(kFLt, {op(kFMul, {a, a}), zero})));
    EXPECT_FALSE(never(op(kFLt, {op(kFMul, {a, b}), zero})));
    EXPECT_TRUE(always(op(kEq, {op(kFLt, {op(kFAdd, {a, b}), zero}), op(kFLt, {a, op(kFNeg, {b})})})));
    EXPECT_FALSE(always(op(kEq, {op(kFLe, {op(kFAdd, {a, b}), zero}), op(kFLe, {a, op(kFNeg, {b})})})));
    EXPECT_TRUE(never(op(kFLt, {a, op(kFMin, {a, b})})));
    EXPECT_FALSE(always(op(kFLe, {op(kFMin, {a, b}), a})));
    EXPECT_TRUE(always(op(kEq, {op(kFLt, {op(kFFromSigned, {a}), zero}), op(kSLt, {a, zero})})));
    EXPECT_FALSE(always(op(kEq, {op(kFLt, {op(kFFromUnsigned, {a}), zero}), op(kSLt, {a, zero})})));
    EXPECT_TRUE(never(op(kFLt, {a, op(kFFloor, {a})})));
    EXPECT_FALSE(never(op(kFLt, {a, op(kFTrunc, {a})})));
  }
}

}  // namespace
}  // namespace lockstep::smt
