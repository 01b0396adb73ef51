// Z3 proves each rule of smt/terms, and agrees with the interpreter on every primitive.
#include <gtest/gtest.h>

#include <cmath>
#include <sstream>

#include "smt/refine/choices.h"
#include "smt/terms/rules.h"
#include "support/random.h"
#include "tests/smt/workbench.h"

namespace lockstep::smt {
namespace {

// Reads a formula in prefix form. x, y and z are unknowns of the width under test, h has half of it, and p, q and r
// are booleans. A number with a point is a float. "+name" gives twice the width of its source, and "-name" half.
class Reader {
 public:
  Reader(Workbench& bench, const std::string& text, int width, bool simplify)
      : bench_(bench), words_(text), width_(width), simplify_(simplify) {}

  Term read(int literal_width = 0) {
    std::string word;
    words_ >> word;
    if (literal_width == 0) literal_width = width_;
    if (std::isdigit(word.back()) != 0) {
      return word.contains('.') ? bench_.terms.real(literal_width, std::stod(word))
                                : bench_.terms.constant(literal_width, std::stoll(word));
    }
    if (word == "h") return bench_.unknown(word, width_ / 2);
    if (word.size() == 1) return bench_.unknown(word, word[0] < 'x' ? 1 : width_);
    const char resize = std::isalpha(word[0]) != 0 ? ' ' : word[0];
    Prim prim = Prim::kIte;
    while (name_of(prim) != word.substr(resize == ' ' ? 0 : 1)) prim = static_cast<Prim>(static_cast<int>(prim) + 1);
    std::vector<Term> args = {read()};
    while (std::cmp_less(args.size(), arity(prim)))
      args.push_back(read(prim == Prim::kIte ? width_ : bench_.terms.width(args[0])));
    int width = bench_.terms.width(args.back());
    if (resize != ' ') width = resize == '+' ? width * 2 : width / 2;
    if (has(prim, PrimInfo::kCompares)) width = 1;
    if (!simplify_) return bench_.raw(prim, width, args);
    args.resize(3, kNoTerm);
    return bench_.terms.apply(prim, width, args[0], args[1], args[2]);
  }

 private:
  Workbench& bench_;
  std::istringstream words_;
  int width_;
  bool simplify_;
};

// Each formula is changed by a rule, keeps its value, and differs from its wrong twin: itself with a bit flipped.
void prove_rules(std::initializer_list<const char*> formulas, std::initializer_list<int> widths, bool any_nan = false) {
  for (const int width : widths) {
    Workbench bench;
    for (const char* name : {"x", "y", "z"}) bench.unknown(name, width);
    for (const char* formula : formulas) {
      SCOPED_TRACE(testing::Message() << formula << " at " << width << " bits");
      const Term plain = Reader(bench, formula, width, false).read();
      const Term simplified = Reader(bench, formula, width, true).read();
      EXPECT_NE(plain, simplified);
      EXPECT_TRUE(bench.are_equal(plain, simplified, any_nan));
      std::vector<Term> at_one;
      for (const char* name : {"x", "y", "z"})
        at_one.push_back(bench.terms.equal(bench.unknown(name, width), bench.terms.constant(width, 1)));
      const Term twin = bench.terms.op(Prim::kXor, simplified, bench.terms.constant(bench.terms.width(plain), 1));
      EXPECT_FALSE(bench.are_equal(plain, twin, any_nan, at_one));
    }
  }
}

TEST(Normalisation, Bitwise) {
  prove_rules({"not not x", "or x y", "and y x", "and x x", "and x not x", "and x 0", "and x -1", "and and x 12 6",
               "and or and x -8 and y 7 7", "and or and x -8 and y 7 -8", "and lshr and x 63 2 15", "xor y x",
               "xor x x", "xor x 0", "xor not x y", "xor x -2", "and xor and x 1 and y 2 3", "and ite p 1 and x 2 4"},
              {8, 16, 32, 64});
}

TEST(Normalisation, Polynomials) {
  prove_rules(
      {"add y x", "add x 0", "sub x x", "sub x y", "add add x 1 add y 2", "mul y x", "mul x 1", "mul x 0", "add x x",
       "mul add x 1 y", "mul add x y sub x y", "mul mul z y x", "mul mul x 3 5", "shl x 3", "shl x 100"},
      {8, 16, 32, 64});
}

TEST(Normalisation, ShiftsAndComparisons) {
  prove_rules({"lshr x 0", "ashr x 0", "udiv x 8", "urem x 8", "eq y x", "eq x x", "ult x x", "slt x x", "ult x 0",
               "ult 0 x", "ult and x 7 8", "slt and x 7 0", "slt and x 7 lshr y 1", "umul_high y x", "smul_high y x"},
              {8, 16, 32, 64});
  prove_rules({"ult popcount x 64"}, {8, 16, 32});
  prove_rules({"popcount x"}, {64});
}

TEST(Normalisation, HoistedShiftsAndFoldedDivisions) {
  prove_rules({"and lshr x z lshr y z", "and shl x z not shl y z", "or lshr x z lshr y z", "or ashr x z ashr y z",
               "and not ashr x z ashr y z", "xor shl x z shl y z", "xor ashr x z not ashr y z", "udiv x x", "sdiv x x",
               "urem x x", "srem x x"},
              {8, 16});
  prove_rules({"lshr 0 x", "shl 0 x", "ashr 0 x", "udiv 0 x", "sdiv 0 x", "urem 0 x", "srem 0 x", "sdiv x 1",
               "sdiv x -1", "srem x 1", "srem x -1"},
              {8, 16, 32});
}

TEST(Normalisation, Widths) {
  prove_rules({"-trunc +zext h", "-trunc +sext h", "-high_half +zext h", "-trunc not x", "-high_half not x",
               "-trunc and x y", "-high_half and x y", "-trunc xor x y", "-high_half xor x y", "-trunc add x y",
               "-trunc mul x y", "-trunc +concat -trunc x h", "-high_half +concat h -trunc x",
               "+concat -high_half x -trunc x", "+zext and h 5", "+concat and h 0 h", "+sext ite p h -trunc x"},
              {16, 32, 64});
  prove_rules({"+zext +zext h", "+sext +sext h", "+sext +zext h"}, {16, 32});
  prove_rules({"-trunc -trunc x"}, {32, 64});
  prove_rules({"-trunc lshr x 16"}, {32});
}

TEST(Normalisation, Selections) {
  prove_rules({"ite p x x", "ite p ite p x y z", "ite p ite q x y y", "ite p x ite q y x", "ite ite p q r ite p x y z",
               "ite ite p eq x x q ite q x y x", "ite ite p ult x x eq x x x y", "not ite p x y", "add ite p 1 2 3",
               "ite p q ite q p r"},
              {8, 16, 32, 64});
}

TEST(Normalisation, FloatSignsAndClamps) {
  prove_rules({"fneg fneg x", "fabs fneg x", "fabs fabs x", "fflush fflush x", "fflush fneg x", "fflush fabs x",
               "fsat fsat x", "fflush fsat fflush x", "fsat ite p x y", "fneg ite p x y", "flt fneg x fneg y",
               "fle fneg x 2.0", "feq 1.0 fneg x", "feq y x", "flt fsat x 1.5", "fle -1.0 fmin fmax x 0.0 5.0",
               "flt ftrunc fmin fmax x 0.0 5.5 5.25"},
              {16, 32, 64});
  prove_rules({"fmin y x", "fmax y x"}, {16, 32, 64}, true);
  prove_rules({"ult fto_unsigned fmin fmax x 0.0 511.0 512"}, {16, 32, 64});
}

TEST(Normalisation, FloatConversions) {
  prove_rules({"-fconvert fneg x", "+fconvert fneg h", "-fconvert +fconvert ffloor h"}, {32, 64}, true);
  prove_rules({"+ffrom_signed h", "+ffrom_unsigned h"}, {32}, true);
}

// Z3 does not finish these on wider floats. At f16 its answer covers every value.
TEST(Normalisation, FloatArithmeticAtF16) {
  prove_rules({"fadd y x", "fmul y x", "fmul fneg x y", "fmul x -3.0", "fdiv fneg x y", "fdiv x fneg y", "ffma y x z",
               "ffma fneg x fneg y z", "ffma x fneg y z"},
              {16}, true);
}

TEST(Normalisation, IdentitiesThatBeforeMayDrop) {
  for (const int width : {16, 32, 64}) {
    Workbench bench;
    std::vector<const char*> formulas = {"fadd x -0.0",
                                         "fmin x x",
                                         "fmax x x",
                                         "fsat fabs fsat x",
                                         "fsat fmin fsat x fsat y",
                                         "fsat fmax fsat x -1.0",
                                         "fsat fmin fsat x 2.0"};
    if (width < 64)
      formulas.insert(formulas.end(),
                      {"fmul x 1.0", "ffloor fceil x", "fround_even ftrunc x", "-fconvert +fconvert x"});
    if (width == 16)
      formulas.insert(formulas.end(), {"fdiv x 1.0", "ffma x 1.0 y", "ffma x -1.0 y", "fsat fmul fsat x fsat y"});
    for (const char* formula : formulas) {
      const Term plain = Reader(bench, formula, width, false).read();
      const Term shorter = without_identity(bench.terms, plain);
      ASSERT_NE(shorter, kNoTerm) << formula;
      EXPECT_TRUE(bench.are_equal(plain, shorter, true)) << formula << " at " << width;
    }
    const Term plus_zero = Reader(bench, "fadd x 0.0", width, false).read();
    EXPECT_EQ(without_identity(bench.terms, plus_zero), kNoTerm);
    EXPECT_FALSE(bench.are_equal(plus_zero, bench.unknown("x", width), true));
  }
}

TEST(Normalisation, ClampsCommuteWithRounding) {
  Workbench bench;
  const auto equal = [&](const char* a, const char* b) {
    return bench.are_equal(Reader(bench, a, 32, false).read(), Reader(bench, b, 32, false).read(), true);
  };
  EXPECT_TRUE(equal("-fconvert fsat x", "fsat -fconvert x"));
  EXPECT_TRUE(equal("-fconvert fabs x", "fabs -fconvert x"));
  EXPECT_TRUE(equal("-fconvert fmin x y", "fmin -fconvert x -fconvert y"));
  EXPECT_TRUE(equal("-fconvert fmax x y", "fmax -fconvert x -fconvert y"));
  EXPECT_TRUE(equal("fflush +fconvert h", "+fconvert h"));
  EXPECT_FALSE(equal("-fconvert ffloor x", "ffloor -fconvert x"));
}

TEST(Normalisation, DecisionDiagramsKeepTheirFunction) {
  Workbench bench;
  Random random(1);
  std::vector<std::array<Term, 2>> pool = {{kFalse, kFalse}, {kTrue, kTrue}};
  for (const char* name : {"a", "b", "c", "d", "e"}) pool.push_back({bench.unknown(name, 1), bench.unknown(name, 1)});
  for (int step = 0; step < 150; ++step) {
    const auto f = random.pick(pool);
    const auto g = random.pick(pool);
    const auto h = random.pick(pool);
    pool.push_back({bench.raw(Prim::kIte, 1, {f[0], g[0], h[0]}), bench.terms.ite(f[1], g[1], h[1])});
    ASSERT_TRUE(bench.are_equal(pool.back()[0], pool.back()[1]));
    ASSERT_TRUE(bench.are_equal(f[0], bench.terms.restrict(f[1], g[1]), false, {g[0]}));
  }
}

uint64_t interesting(Random& random, int width, bool is_float) {
  constexpr std::array<double, 11> kFloats = {0.0, -0.0, 1, -1.5, 2.5, 0.1, 2049, 65504, 6e-8, INFINITY, NAN};
  if (random.chance(40)) return random.next() & low_bits(width);
  if (is_float) return from_double(random.pick(kFloats), width);
  return random.pick(std::array<uint64_t, 6>{0, 1, 7, sign_bit(width), low_bits(width), static_cast<uint64_t>(width)});
}

TEST(Primitives, Z3AgreesWithTheInterpreter) {
  Workbench bench;
  Random random(2);
  for (const PrimInfo& entry : kPrimTable) {
    const Prim prim = entry.prim;
    if (prim == Prim::kIte || is_opaque(prim)) continue;
    for (const int from : {8, 16, 32, 64}) {
      int width = has(prim, PrimInfo::kCompares) ? 1 : from;
      if (prim == Prim::kZExt || prim == Prim::kSExt || prim == Prim::kConcat) width = from * 2;
      if (prim == Prim::kTrunc || prim == Prim::kHighHalf) width = from / 2;
      if (has(prim, PrimInfo::kConverts)) width = from == 32 ? 16 : 32;
      if (width == 4 || width == 128 || (from == 8 && takes_float(prim))) continue;
      for (int trial = 0; trial < 12; ++trial) {
        std::array<uint64_t, 3> values{};
        std::vector<Term> args;
        for (int i = 0; i < arity(prim); ++i)
          args.push_back(bench.terms.constant(from, values[i] = interesting(random, from, takes_float(prim))));
        const Term expected = bench.terms.constant(width, compute(prim, width, from, values[0], values[1], values[2]));
        ASSERT_TRUE(
            bench.are_equal(bench.raw(prim, width, args), expected, is_float_arithmetic(prim) && gives_float(prim)))
            << name_of(prim) << from << std::hex << " of " << values[0] << ' ' << values[1] << ' ' << values[2];
      }
    }
  }
}

}  // namespace
}  // namespace lockstep::smt
