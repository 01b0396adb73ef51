// Defined opcodes, vectors, single permissions and the rest of what a rule may say beyond the IR's own opcodes.

#include <gtest/gtest.h>

#include "app/prove/prove.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/opt_algebraic.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

using prove::WrongFor;
using smt::Verdict;

constexpr std::string_view kDefinitions = R"(
def byte(a: int, i: i32) -> int = iand(ushr(a, imul(i, 8)), 255)
def mulz(a: float, b: float) -> float = bcsel(ior(feq(a, 0), feq(b, 0)), 0.0, fmul(a, b))
def lerp(a: float, b: float, t: float) -> float = fadd(fmul(a, fsub(1, t)), fmul(b, t))
def dot2(a: float[2], b: float[2]) -> float[1] = fold.fadd(fmul(a, b))
def halves(a: i32) -> i16[2] = u2u@16(vec(a, ushr(a, 16)))
def is_power(a: int) -> bool = iand(ine(a, 0), ieq(iand(a, isub(a, 1)), 0))
def is_half(a: float) -> bool = feq(fadd(a, a), 1)
def top(a: int) -> int = ushr(a, isub(width(a)@32, 1))
def exactly(a: int, b: int) -> int = bcsel(ieq(umod(a, b), 0), udiv(a, b), undef)
)";

Result<std::vector<Rule>> read(std::string_view text) {
  return parse_rules(text.starts_with("nir ") ? cat("use nir\n", text.substr(4)) : cat(kDefinitions, text),
                     "test.rules");
}

prove::Outcome outcome_of(std::string_view text) {
  return prove::prove_rule(read(text).value()[0], {.timeout_seconds = 120}).value();
}

void expect_twins(std::initializer_list<std::pair<std::string_view, std::string_view>> twins) {
  for (const auto& [right, wrong] : twins) {
    const smt::CheckResult result = outcome_of(right).result;
    EXPECT_EQ(result.verdict, Verdict::kProved) << right << ": " << result.reason;
    EXPECT_FALSE(result.vacuous) << right;
    EXPECT_EQ(outcome_of(wrong).result.verdict, Verdict::kRefuted) << wrong;
  }
}

TEST(Language, DefinedOpcodes) {
  expect_twins({
      {"ushr(a@32, 24) => byte(a, 3)", "ushr(a@32, 16) => byte(a, 2)"},
      {"mulz(a, a) => fmul(a, a)", "mulz(a, b) => fmul(a, b)"},
      {"~lerp(a, b, 0.0) => a", "lerp(a, b, 0.0) => a"},
      {"top(a) => b2i(ilt(a, 0))", "top(a) => b2i(ilt(a, 1))"},
      {"umod(a@16, #c) => iand(a, isub(c, 1)) if is_power(c)", "umod(a@16, #c) => iand(a, c) if is_power(c)"},
      {"imul(a, #c) => ishl(a, find_lsb(c)) if is_power(c)",
       "imul(a, #c) => ishl(a, iand(find_lsb(c), 15)) if is_power(c)"},
      {"exactly(a@8, 2) => ushr(iadd(a, 1), 1)", "udiv(a@8, 2) => exactly(a, 2)"},
  });
}

// The last case has every value that the guess left out.
TEST(Language, AProofByCasesLeavesNoValueOut) {
  const prove::Outcome outcome =
      outcome_of("imul(a@16, #c) => ishl(a, find_lsb(c)) if ior(is_power(c), ieq(c, 12345))");
  ASSERT_EQ(outcome.result.verdict, Verdict::kRefuted);
  EXPECT_EQ(outcome.values[1], 12345U);
}

TEST(Language, VectorsAndSwizzles) {
  expect_twins({
      {"dot2(a, b) => dot2(b.yx, a.yx)", "dot2(a, b) => dot2(b.yx, a)"},
      {"dot2(vec(a, 1.0), b) => fadd(fmul(a, b.x), b.y)", "dot2(vec(a, 1.0), b) => fadd(fmul(a, b.y), b.x)"},
      {"halves(pack_32_2x16_split(a, b)) => vec(a, b)", "halves(pack_32_2x16_split(a, b)) => vec(a, a)"},
      {"iadd(a.xyz, b.zzz).y => iadd(a.y, b.z)", "iadd(a.xyz, b.zzz).y => iadd(a.y, b.y)"},
      {"fmul[nnan, nsz](a.xy, 0.0) => 0.0", "fmul[nnan, nsz](a.xy, 0.0) => vec(b2f(fisnan(a.y)), 0.0)"},
  });
}

TEST(Language, IntegersOfOneBit) {
  expect_twins({
      {"iadd(a@1, b) => ixor(a, b)", "iadd(a@1, b) => ior(a, b)"},
      {"imin(a@1, b) => ior(a, b)", "umin(a@1, b) => ior(a, b)"},
      {"i2i(a@1) => ineg(b2i(a))", "u2u(a@1) => ineg(b2i(a))"},
      {"u2u@1(a) => i2b(iand(a, 1))", "u2u@1(a) => i2b(a)"},
  });
}

TEST(Language, OnlyTheLowBitsAreUsed) {
  expect_twins({{"iadd(iand(a@32, 255), b) => iadd(a, b) if low_bits(8)",
                 "iadd(iand(a@32, 255), b) => iadd(a, b) if low_bits(9)"}});
}

TEST(Language, EachPermissionStandsAlone) {
  expect_twins({
      {"fadd[nsz](a, 0.0) => a", "fadd[nnan, ninf](a, 0.0) => a"},
      {"feq[nnan](a, a) => true", "feq[ninf, nsz](a, a) => true"},
      {"flt[ninf](a, inf) => feq(a, a)", "flt[nnan](a, inf) => feq(a, a)"},
      {"fmul[nsz, nnan](a, 0.0) => 0.0", "fmul[nnan](a, 0.0) => 0.0"},
      {"fadd[contract](fmul[contract](a, b), c) => ffma(a, b, c)",
       "fadd[nsz, nnan, ninf](fmul(a, b), c) => ffma(a, b, c)"},
  });
}

TEST(Language, APermissionFreesOnlyWhatDependsOnIt) {
  for (const char* text :
       {"bcsel(feq(a, a), fadd[nnan](a, 1.0), 0.0) => fadd(a, 1.0)", "ior(fneu(a, a), flt[nnan](a, b)) => flt(a, b)",
        "fsat(fadd[nnan](a, 1.0)) => bcsel(feq(a, a), fsat(fadd(a, 1.0)), 2.0)",
        "~bcsel(c, fadd(a, 1.0), b) => bcsel(c, fadd(a, 1.0), bcsel(feq[exact](a, a), b, 7.0))",
        "nir ~bcsel(c, fadd(a, 1.0), b) => bcsel(c, fadd(a, 1.0), bcsel(feq[exact](a, a), b, 7.0))",
        "~bcsel(flt(a, b), -0.0, a) => bcsel(flt(a, b), 0.0, a)"}) {
    EXPECT_NE(prove::prove_rule(read(text).value()[0], {.timeout_seconds = 2})->result.verdict, Verdict::kProved)
        << text;
  }
}

TEST(Language, ThePrecisionContract) {
  expect_twins({
      {"~f2f32(f2fmp(a)) => a", "f2f32(f2fmp(a)) => a"},
      {"~f2f32(f2fmp(fneg(a))) => fneg(a)", "~f2f32(f2f16(a@32)) => a"},
      {"nir u2u32(i2imp(a)) => a", "nir u2u32(u2u16(a@32)) => a"},
      {"nir ~f2f32(u2f16(a@32)) => u2f32(a)", "nir f2f32(u2f16(a@32)) => u2f32(a)"},
  });
  EXPECT_TRUE(outcome_of("~f2f32(f2fmp(a)) => a").result.reason.starts_with("algebraic, precision"));
}

TEST(Language, NirsOpcodesAndNumbers) {
  expect_twins({
      {"nir ishl(a@32, -32) => a", "nir ishl(a, -32) => a"},
      {"nir udiv(a, 0) => 0", "nir udiv(a, a) => 1"},
      {"nir iand(a@32, 0x7fffffff) => fabs(a)", "nir iand(a@32, 0x3fffffff) => fabs(a)"},
      {"nir iand(a@8, 0x1ff) => a", "nir iand(a, 0x1ff) => a"},
      {"nir f2f(f2f64(a@32)) => f2f(a)", "nir f2f(f2f16(a@32)) => f2f(a)"},
      {"nir flt(a, 0.0) => false if is_not_negative_float(a)", "nir fge(a, 0.0) => true if is_not_negative_float(a)"},
  });
}

TEST(Language, FloatMinimaComparisonsConversionsAndProducts) {
  expect_twins({
      {"fabs(fmul(a, a)) => fmul(a, a) if feq(a, a)", "fabs(fmul(a, b)) => fmul(a, b) if feq(a, a)"},
      {"fabs(fmul(a, a)) => fmul(a, a)", "fabs(fadd(a, a)) => fadd(a, a)"},
      {"nir fabs(fmul(a, b)) => fmul(fabs(a), fabs(b))", "nir fabs(fadd(a, b)) => fadd(fabs(a), fabs(b))"},
      {"ior(flt(a, b), flt(a, c)) => flt(a, fmax(b, c))", "iand(flt(a, b), flt(a, c)) => flt(a, fmin(b, c))"},
      {"fmax(fsat(a), fsat(b)) => fsat(fmax(a, b))", "fmin(fsat(a), fsat(b)) => fsat(fmin(a, b))"},
      {"flt(fadd(a, b), 0.0) => flt(a, fneg(b))", "fge(fadd(a, b), 0.0) => fge(a, fneg(b))"},
      {"flt(i2f(a), 0.0) => ilt(a, 0)", "flt(u2f(a), 0.0) => ilt(a, 0)"},
      {"f2f16(u2f@32(a)) => u2f(a)", "f2f32(u2f@16(a)) => u2f(a)"},
  });
}

TEST(Language, RefutationsAreSorted) {
  const std::pair<std::string_view, WrongFor> cases[] = {
      {"iadd(a, 1) => a", WrongFor::kOrdinary},
      {"fadd(a, 0.0) => a", WrongFor::kSpecial},
      {"flt(fsat(a), 0.5) => flt(a, 0.5)", WrongFor::kSpecial},
      {"fsub(a, a) => 0.0", WrongFor::kSpecial},
      {"fmin(a, 1.0) => a", WrongFor::kOrdinary},
      {"bcsel(flt(a, 0.0), 0.0, fsqrt(a)) => fsqrt(fabs(a))", WrongFor::kOrdinary},
  };
  for (const auto& [text, wrong_for] : cases) EXPECT_EQ(outcome_of(text).wrong_for, wrong_for) << text;
}

TEST(Language, WarnsWhereTheLeftSideIsNeverDefined) {
  const smt::CheckResult never = outcome_of("ishl(a, -32) => a").result;
  EXPECT_TRUE(never.vacuous);
  EXPECT_EQ(never.warnings, std::vector<std::string>{"the left side is never defined"});
  const smt::CheckResult narrow = outcome_of("ishl(0, 20) => 0").result;
  EXPECT_FALSE(narrow.vacuous);
  EXPECT_EQ(narrow.warnings, std::vector<std::string>{"the left side is never defined at i16, i8"});
  EXPECT_TRUE(outcome_of("ishl(0, a) => 0").result.warnings.empty());
}

TEST(Language, ErrorsNameTheirCause) {
  std::string doubling = "def f0(a: int) -> int = iadd(a, a)\n";
  for (int i = 1; i < 12; ++i)
    append(doubling, "def f", i, "(a: int) -> int = ", replace_all("f(f(f(a)))", "f", cat('f', i - 1)), "\n");
  const std::pair<std::string, std::string> cases[] = {
      {"def f(a: int) -> int = f(a)", ":11:24: unknown opcode 'f'"},
      {"def f(a: int) -> int = b", "'b' is not a parameter"},
      {"def f(a: integer) -> int = a", "expected a type"},
      {"def f(a: int, a: int) -> int = a", "two parameters are called a"},
      {"def byte(a: int) -> int = a", "byte is defined already"},
      {"def iadd(a: int) -> int = a", "iadd has a meaning already"},
      {"def f(a: int) -> int = ballot(a)", "a formula cannot use ballot"},
      {"def f(a: i32) -> i16 = a\nf(a) => f(a)", "f has 32 bits where it needs 16"},
      {"def f(a: int[2]) -> int[1] = a.z\nf(a) => a.x", "a vector of 2 has no .z"},
      {doubling + "f11(a) => a", "a formula may come to only"},
      {"byte(a) => a", "byte takes 2 sources, not 1"},
      {"byte(a, 0.5) => a", "byte cannot take"},
      {"dot2(a.xyz, b) => a.x", "this has 3 components, and dot2 needs 2"},
      {"halves(a).z => 0", "a value of 2 components has no .z"},
      {"halves(a) => u2u(a.xxx)", "the left side has 2 components, and the right side 3"},
      {"ineg(a.q) => a", "a swizzle is made of"},
      {"fneg[fast](a) => a", "expected nsz, nnan"},
      {"fneg(a[nsz]) => a", "only an operation takes brackets"},
      {"fneg(a) => fmul[nsz](a, -1.0)", "only the left side may give a permission"},
      {"fneg(a) => a if low_bits(8)", "low_bits() is for an integer result"},
      {"ineg(a) => a if low_bits(a)", "low_bits() takes a number"},
      {"iadd(ieq(a, b), c) => c", "iadd cannot take"},
      {"use nir", "'use nir' must come before any 'def'"},
      {"use spirv", "expected 'use nir'"},
      {"nir vote_any(a) => a", "vote_any is no ALU opcode of NIR's"},
  };
  for (const auto& [text, message] : cases) {
    const Result<std::vector<Rule>> rules = read(text);
    ASSERT_FALSE(rules) << text;
    EXPECT_TRUE(rules.error().message.contains(message)) << rules.error().message;
  }
}

TEST(Language, DamagedTextIsRefusedOrRead) {
  const std::string whole =
      cat(kDefinitions, "dot2(vec(a, 1.0), b.yx) => mulz[exact](a, b.x)\nbyte(a@16, 1) => top(a) if low_bits(1)\n");
  constexpr std::string_view kLetters = "()[]#@,.:~-=> 0126aefixz\n";
  Random random(3);
  int read = 0;
  for (int i = 0; i < 3000; ++i) {
    std::string text = whole;
    text.replace(random.below(text.size()), random.below(3), random.below(2), random.pick(kLetters));
    const Result<std::vector<Rule>> rules = parse_rules(text, "x");
    read += rules ? 1 : 0;
    ASSERT_TRUE(rules || rules.error().message.starts_with("x:")) << text;
  }
  EXPECT_GT(read, 0);
}

TEST(Applying, RefusesWhatItCannotLookFor) {
  const std::pair<std::string_view, std::string_view> cases[] = {
      {"byte(a, 0) => iand(a, 255)", "cannot look for a defined opcode"},
      {"iadd(a.x, a.y) => iadd(a.y, a.x)", "with a vector or a swizzle"},
      {"iadd(a@1, b) => ixor(a, b)", "integers of one bit"},
      {"iand(a@32, 255) => a if low_bits(8)", "which bits are used"},
      {"nir iadd(a, 0) => a", "over NIR's opcodes"},
  };
  for (const auto& [text, message] : cases) {
    const Result<> usable = RuleSet(read(text).value()).check_usable();
    ASSERT_FALSE(usable) << text;
    EXPECT_TRUE(usable.error().message.contains(message)) << usable.error().message;
  }
}

// Applies the rule to a body that stores %r, and checks the outcome if it fired.
bool fires(std::string_view rule, std::string_view type, std::string_view body) {
  const Shader before = parse_shader(cat("lockstep 1\ninput @a: ", type, "\noutput @o: ", type,
                                         "\nfn main() {\n%a = load @a\n", body, "\nstore @o, %r\n}\n"))
                            .value();
  const auto rules = std::make_shared<const RuleSet>(read(rule).value());
  EXPECT_TRUE(rules->check_usable()) << rule;
  const passes::Pass pass = passes::opt_algebraic_pass(rules, [](const Error& error) { FAIL() << error.message; });
  Shader after = before.clone();
  if (!passes::run_pass(after, pass)) return false;
  EXPECT_TRUE(validate(after)) << print_shader(after);
  EXPECT_EQ(smt::check(before, after, {.contract = pass.contract})->verdict, Verdict::kProved) << print_shader(after);
  return true;
}

TEST(Applying, FiresOnlyWhereTheProofApplies) {
  const std::array<std::string_view, 4> cases[] = {
      {"fadd[nsz](a, 0.0) => a", "f32", "%r = fadd exact preserve no_signed_zero %a, 0.0",
       "%r = fadd preserve no_nan no_inf %a, 0.0"},
      {"ishr(iand(a@32, 0xff00), 8) => byte(a, 1)", "i32", "%m = iand %a, 0xff00\n%r = ishr %m, 8",
       "%m = iand %a, 0xff01\n%r = ishr %m, 8"},
      {"udiv(a, #c) => ushr(a, find_lsb(c)) if is_power(c)", "i32", "%r = udiv %a, 8", "%r = udiv %a, 6"},
      {"fdiv(a, #c) => fadd(a, a) if is_half(c)", "f16", "%r = fdiv exact preserve %a, 0.5", "%r = fdiv %a, 0.25"},
      {"~f2f32(f2fmp(a)) => a", "f32", "%h = f2fmp %a\n%r = f2f32 %h", "%h = f2f16 %a\n%r = f2f32 %h"},
  };
  for (const auto& [rule, type, matching, near_miss] : cases) {
    EXPECT_TRUE(fires(rule, type, matching)) << rule;
    EXPECT_FALSE(fires(rule, type, near_miss)) << rule;
  }
}

}  // namespace
}  // namespace lockstep::rules
