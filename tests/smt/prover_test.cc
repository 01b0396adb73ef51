// The ways to settle BEFORE's choices, and the prover's steps, each beside a wrong twin.
#include "smt/refine/prover.h"

#include <gtest/gtest.h>

#include "smt/refine/choices.h"
#include "tests/smt/notation.h"
#include "tests/smt/workbench.h"

namespace lockstep::smt {
namespace {

struct Rules : testing::Test, Workbench {
  Term term(const std::string& text) { return parse_term(terms, text); }

  // Nothing if it is proved.
  std::optional<Failure::Cause> prove(const std::string& before, const std::string& after,
                                      const std::string& fact = "true", size_t known = 1) {
    Simulation simulation(terms);
    ProofContext context{terms, solver, simulation, Contract::float_shader(), {4, 8}, [](int) {}};
    const Goal goal{.before = term(before), .after = term(after), .facts = known};
    const Term facts = term(fact);
    return Prover(context, {&goal, 1}, {&facts, 1}, kTrue, 0).prove(goal).transform([](Failure failure) {
      return failure.cause;
    });
  }
};
using Choices = Rules;
using ProverTest = Rules;

TEST_F(Choices, GroundValue) {
  EXPECT_EQ(ground_value(terms, term("(fadd:n 2048.0 1.0)"), false), from_double(2049, 32));
  EXPECT_EQ(ground_value(terms, term("(fadd:n 2048.0 1.0)"), true), from_double(2048, 32));
  EXPECT_EQ(ground_value(terms, term("(fadd (relax 2048.5) 1.0)"), true), from_double(2049, 32));
  EXPECT_EQ(ground_value(terms, term("(fadd:n x 1.0)"), false), std::nullopt);
}

TEST_F(Choices, AsWritten) {
  const auto holds = [&](const std::string& before, const std::string& after) {
    const auto sides = as_written(terms, term(before), term(after));
    return sides && are_equal((*sides)[0], (*sides)[1], true);
  };
  EXPECT_TRUE(holds("(fmul:r h 2.0h)", "(fadd:r h h)"));
  EXPECT_FALSE(holds("(fmul h 2.0h)", "(fadd:r h h)"));
}

TEST_F(Choices, UndefinedOutright) {
  EXPECT_EQ(is_undefined(terms, term("(ite c (undef x) y)")), term("c"));
  EXPECT_EQ(is_undefined(terms, term("(and (undef i) #1)")), kFalse);
}

TEST_F(Choices, Taint) {
  Rewriter taint = make_taint(terms);
  EXPECT_EQ(taint(term("(add i (ite c (undef j) j))")), term("c"));
  EXPECT_EQ(taint(term("(ite (undef c) i j)")), kTrue);
  EXPECT_EQ(taint(term("(add i j)")), kFalse);
}

TEST_F(Choices, ArithmeticResult) {
  EXPECT_EQ(is_arithmetic_result(terms, term("(ite c (fneg (fadd x y)) z)")), term("c"));
  EXPECT_EQ(is_arithmetic_result(terms, term("(fabs (fadd x y))")), kFalse);
}

TEST_F(Choices, Settling) {
  Cone kept(terms);
  kept.add(term("(relax y)"));
  EXPECT_EQ(make_settler(terms, kept, Settling::kAsWritten)(term("(fadd:r (relax x) (relax y))")),
            term("(fadd x (relax y))"));
  EXPECT_EQ(make_settler(terms, kept, Settling::kOpen)(term("(fadd:r (undef x) z)")), term("(fadd:r x z)"));
  EXPECT_EQ(make_settler(terms, kept, Settling::kPassingZeros)(term("(fsat:s x)")),
            term("(ite (feq x 0.0) x (fsat x))"));
  EXPECT_EQ(make_settler(terms, kept, Settling::kPassingZeros)(term("(fsat x)")), term("(fsat x)"));
}

TEST_F(ProverTest, MergesFromTheLeaves) {
  EXPECT_FALSE(prove("(udiv (add (and i j) (or i j)) j)", "(udiv (add i j) j)"));
  EXPECT_TRUE(prove("(udiv (add (and i j) (xor i j)) j)", "(udiv (add i j) j)"));
}

TEST_F(ProverTest, UsesOnlyTheFactsThatHoldByThen) {
  EXPECT_FALSE(prove("(and i #7)", "i", "(ult i #8)"));
  EXPECT_TRUE(prove("(and i #7)", "i", "(ult i #8)", 0));
}

TEST_F(ProverTest, AComputedNanMayBeAnyNan) {
  EXPECT_FALSE(prove("(fmul h 2.0h)", "(fadd h h)"));
  EXPECT_TRUE(prove("h", "(fmul h 1.0h)"));
}

TEST_F(ProverTest, AfterMayNotGainAnUndefinedValue) {
  EXPECT_FALSE(prove("(add (undef i) j)", "(add i j)"));
  EXPECT_TRUE(prove("(add i j)", "(add (undef i) j)"));
}

TEST_F(ProverTest, NamesAGainedPermission) {
  EXPECT_FALSE(prove("(fadd:r g h)", "(fadd g h)"));
  EXPECT_EQ(prove("(fadd g h)", "(fadd:r g h)"), Failure::Cause::kPermissions);
}

}  // namespace
}  // namespace lockstep::smt
