// Each of the matcher's rules, beside wrong twins that it must not admit.
#include "smt/refine/matcher.h"

#include <gtest/gtest.h>

#include "tests/smt/notation.h"
#include "tests/smt/workbench.h"

namespace lockstep::smt {
namespace {

constexpr Contract kExact{};

bool admits(const std::string& before, const std::string& after, Contract contract = Contract::float_shader()) {
  Workbench bench;
  Simulation simulation(bench.terms);
  const std::array roots = {parse_term(bench.terms, before), parse_term(bench.terms, after)};
  std::array cones = {Cone(bench.terms), Cone(bench.terms)};
  for (const int side : {0, 1}) cones[side].add(roots[side]);
  return Matcher(bench.terms, bench.solver, simulation, contract, cones[0], cones[1]).admits(roots[0], roots[1], kTrue);
}

TEST(Matcher, UndefinedValue) {
  EXPECT_TRUE(admits("(undef x)", "y"));
  EXPECT_FALSE(admits("y", "(undef y)"));
}

TEST(Matcher, SameCondition) {
  EXPECT_TRUE(admits("(and c (flt:n x y))", "(and c (flt x y))"));
  EXPECT_FALSE(admits("(and c (flt x y))", "(and c (flt:n x y))"));
  EXPECT_FALSE(admits("(and c (flt:n x y))", "(or c (flt x y))"));
}

TEST(Matcher, Constant) {
  EXPECT_TRUE(admits("(fadd:n 2048.0 1.0)", "2049.0"));
  EXPECT_TRUE(admits("(fadd:n 2048.0 1.0)", "2048.0"));
  EXPECT_FALSE(admits("(fadd:n 2048.0 1.0)", "2048.0", kExact));
  EXPECT_FALSE(admits("(fadd:n 2048.0 1.0)", "2052.0"));
}

TEST(Matcher, SignOfConstant) {
  EXPECT_TRUE(admits("(fneg (ite c (undef x) 2.0))", "-2.0"));
  EXPECT_TRUE(admits("(fabs (undef x))", "2.0"));
  EXPECT_FALSE(admits("(fabs (undef x))", "-2.0"));
}

TEST(Matcher, Cases) {
  EXPECT_TRUE(admits("(ite c (fadd:r x y) z)", "(ite c (fadd x y) z)"));
  EXPECT_FALSE(admits("(ite c (fadd:r x y) z)", "(ite d (fadd x y) z)"));
  EXPECT_TRUE(admits("(ite c (undef x) z)", "z"));
  EXPECT_FALSE(admits("(ite c (undef x) z)", "x"));
}

TEST(Matcher, DecidedPick) {
  EXPECT_TRUE(admits("(ite (flt x 1.0) (undef x) (fmin x 1.0))", "1.0"));
  EXPECT_TRUE(admits("(ite (flt 2.0 x) (undef x) (fmax x 2.0))", "2.0"));
  EXPECT_FALSE(admits("(ite (flt 1.0 x) (undef x) (fmin x 1.0))", "1.0"));
  EXPECT_FALSE(admits("(ite (flt x 0.0) (undef x) (fmin x 0.0))", "0.0"));
}

TEST(Matcher, Polynomial) {
  const std::string by_bits = "(add (ite (eq (and i #1) #0) #0 j) (mul j (lshr (and i #2) #1)))";
  EXPECT_TRUE(admits(by_bits, "(mul (popcount (and i #3)) j)"));
  EXPECT_FALSE(admits(by_bits, "(mul (popcount (and i #0x10003)) j)"));
}

TEST(Matcher, FullWidthOperand) {
  EXPECT_TRUE(admits("(add (either (add i #1) j) #1)", "(add i #2)"));
  EXPECT_FALSE(admits("(add i #2)", "(add (either (add i #1) j) #1)"));
}

TEST(Matcher, RelaxedValue) {
  EXPECT_TRUE(admits("(relax x)", "x"));
  EXPECT_FALSE(admits("x", "(relax x)"));
}

TEST(Matcher, SaturatingAgain) {
  EXPECT_TRUE(admits("(fmul (fsat x) (fsat y))", "(fsat (fmul (fsat x) (fsat y)))"));
  EXPECT_FALSE(admits("(fmul (fsat x) (fsat y))", "(fsat:n (fmul (fsat x) (fsat y)))"));
  EXPECT_FALSE(admits("(fmul (fsat x) y)", "(fsat (fmul (fsat x) y))"));
}

TEST(Matcher, SameOperation) {
  EXPECT_TRUE(admits("(fsqrt:rs x)", "(fsqrt:s x)"));
  EXPECT_FALSE(admits("(fsqrt:s x)", "(fsqrt:rs x)"));
  EXPECT_TRUE(admits("(fmul (relax x) y)", "(fmul y x)"));
  EXPECT_FALSE(admits("(fdiv (relax x) y)", "(fdiv y x)"));
}

TEST(Matcher, SameAcrossLanes) {
  EXPECT_TRUE(admits("(sum c (relax x))", "(sum c x)"));
  EXPECT_FALSE(admits("(sum c (relax x))", "(sum (or c d) x)"));
  EXPECT_FALSE(admits("(ite d (sum c x) z)", "(ite d (sum c (ite d x y)) z)"));
  EXPECT_TRUE(admits("(ddx c x)", "(ddx_fine (or c d) x)"));
  EXPECT_FALSE(admits("(ddx c x)", "(ddx_fine (and c d) x)"));
  EXPECT_FALSE(admits("(ddx_fine c x)", "(ddx c x)"));
}

TEST(Matcher, Identity) {
  EXPECT_TRUE(admits("(fadd x -0.0)", "x", kExact));
  EXPECT_FALSE(admits("(fadd x 0.0)", "x", kExact));
  EXPECT_TRUE(admits("(fadd:s x 0.0)", "x"));
  EXPECT_FALSE(admits("(fadd:s x 0.0)", "x", kExact));
  EXPECT_FALSE(admits("(fadd x 0.0)", "x"));
  EXPECT_FALSE(admits("x", "(fadd x -0.0)", kExact));
  EXPECT_TRUE(admits("(fceil (ffloor x))", "(ffloor x)"));
  EXPECT_FALSE(admits("(fceil (ffloor x))", "(fceil x)"));
}

TEST(Matcher, IntegerWidth) {
  EXPECT_TRUE(admits("(either i j)", "i", kExact));
  EXPECT_TRUE(admits("(either i j)", "j"));
  EXPECT_FALSE(admits("(either i j)", "j", kExact));
  EXPECT_FALSE(admits("i", "(either i j)"));
}

TEST(Matcher, DroppedNarrowing) {
  EXPECT_TRUE(admits("(single (half:n x))", "x"));
  EXPECT_FALSE(admits("(single (half x))", "x"));
}

TEST(Matcher, IdleFlush) {
  EXPECT_TRUE(admits("(single h)", "(fflush (single h))"));
  EXPECT_FALSE(admits("x", "(fflush x)"));
}

TEST(Matcher, Rounding) {
  EXPECT_TRUE(admits("(relax x)", "(single (half x))"));
  EXPECT_FALSE(admits("(relax x)", "(single (half x))", kExact));
  EXPECT_FALSE(admits("x", "(single (half x))"));
}

TEST(Matcher, WiderEvaluation) {
  EXPECT_TRUE(admits("(fadd:r (fmul:r g h) h)", "(half (fadd (fmul (single g) (single h)) (single h)))"));
  EXPECT_FALSE(admits("(fadd:r (fmul g h) h)", "(half (fadd (fmul (single g) (single h)) (single h)))"));
}

TEST(Matcher, Widths) {
  EXPECT_TRUE(admits("(fsqrt:n x)", "(single (fsqrt (half x)))"));
  EXPECT_FALSE(admits("(fsqrt (relax x))", "(single (fsqrt (half x)))"));
  EXPECT_TRUE(admits("(fmin (single g) (single h))", "(single (fmin g h))", kExact));
  EXPECT_FALSE(admits("(fadd (single g) (single h))", "(single (fadd g h))"));
}

TEST(Matcher, Regrouping) {
  EXPECT_TRUE(admits("(fadd:r (fadd:r x y) z)", "(fadd:r x (fadd:r y z))"));
  EXPECT_FALSE(admits("(fadd:r (fadd x y) z)", "(fadd:r x (fadd:r y z))"));
  EXPECT_FALSE(admits("(fadd:r (fadd:r x y) z)", "(fadd:r x (fadd:r y z))", kExact));
  EXPECT_TRUE(admits("(fadd:r (fmul:r x y) z)", "(ffma:r x y z)"));
  EXPECT_FALSE(admits("(fadd:r (fmul x y) z)", "(ffma:r x y z)"));
  EXPECT_TRUE(admits("(fmul:r (fmul:r x 0.1) 3.0)", "(fmul:r x 0.3)"));
  EXPECT_FALSE(admits("(fmul:r (fmul:r x 0.1) 3.0)", "(fmul:r x 0.30001)"));
}

TEST(Matcher, Fusion) {
  EXPECT_TRUE(admits("(fadd:c (fmul:c x y) z)", "(ffma:c x y z)"));
  EXPECT_FALSE(admits("(fadd:a (fmul:a x y) z)", "(ffma:a x y z)"));
  EXPECT_FALSE(admits("(fadd:c (fadd:c x y) z)", "(fadd:c x (fadd:c y z))"));
}

TEST(Matcher, Reciprocal) {
  EXPECT_TRUE(admits("(fdiv:q x y)", "(fmul x (fdiv:q 1.0 y))"));
  EXPECT_FALSE(admits("(fdiv:c x y)", "(fmul x (fdiv:c 1.0 y))"));
}

TEST(Matcher, Formula) {
  EXPECT_TRUE(admits("(fsqrt:f x)", "(fdiv:f 1.0 (frsq:f x))"));
  EXPECT_FALSE(admits("(fsqrt x)", "(fdiv 1.0 (frsq x))"));
  EXPECT_FALSE(admits("(fsqrt:f x)", "(fmul:f x (frsq:f x))"));
}

TEST(Matcher, Direction) {
  EXPECT_TRUE(admits("(fadd:rs (fadd:rs x y) (fneg y))", "x"));
  EXPECT_FALSE(admits("(fmul:rs x z)", "(fadd:rs (fadd:rs (fmul:rs x z) 1e30) -1e30)"));
  EXPECT_FALSE(admits("(fadd:rs x z)", "(fadd:rs (fadd:rs (fadd:rs x z) y) (fneg y))"));
}

TEST(Matcher, CommonFactor) {
  EXPECT_TRUE(admits("(fadd:rs (fmul:rs x 0.1) (fmul:rs x 0.2))", "(fmul:rs x 0.3)"));
  EXPECT_FALSE(admits("(fadd:rs (fmul:rs x 0.1) (fmul:rs x 0.2))", "(fmul:rs x 0.30001)"));
}

TEST(Matcher, RealIdentity) {
  EXPECT_TRUE(admits("(fadd:rs (fmul:rs x y) (fmul:rs x z))", "(fmul:rs x (fadd:rs y z))"));
  EXPECT_FALSE(admits("(fadd:rs (fmul x y) (fmul:rs x z))", "(fmul:rs x (fadd:rs y z))"));
  EXPECT_FALSE(admits("(fadd:rs (fmul:rs x y) (fmul:rs x z))", "(fmul:rs x (fadd:rsn y z))"));
  EXPECT_FALSE(admits("(fmul:rs x y)", "(fdiv:rs (fmul:rs (fmul:rs x y) z) z)"));
}

}  // namespace
}  // namespace lockstep::smt
