// The rule language: what it refuses, what it proves and refutes, and where the matcher must and must not fire.

#include <gtest/gtest.h>

#include "app/prove/prove.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/opt_algebraic.h"
#include "passes/rules/plant.h"
#include "passes/rules/rule_set.h"
#include "support/strings.h"

namespace lockstep::rules {
namespace {

using smt::Verdict;

TEST(Rules, ErrorsHaveAPlaceAndACause) {
  const std::pair<std::string, std::string> cases[] = {
      {"iadd(a, 0)", ":1:11: expected '=>'"},
      {"iad(a, 0) => a", ":1:1: unknown opcode 'iad'; did you mean"},
      {"iadd(a) => a", ":1:1: iadd takes 2 sources, not 1"},
      {"ineg(a) => b", ":1:12: 'b' does not appear on the left side"},
      {"a => a", "the left side must be an operation"},
      {"iadd(a, 0.5) => a", ":1:9: iadd cannot take"},
      {"fneg(a@8) => a", "fneg cannot take"},
      {"iadd(a@8, 256) => a", "iadd cannot take"},
      {"ineg(a@12) => a", "a width is"},
      {"flt(a, b) => a", "the two sides cannot have the same type"},
      {"ineg(a) => a if a", "a condition must be a bool"},
      {"ineg(a) => a if uniform(ineg(a))", "uniform() takes a variable"},
      {"ineg(a) => a if uniform(", "expected an operation"},
      {"ineg(a) => a b", "expected 'if' or the end"},
      {"reduce(a) => a", "as in reduce.iadd(x)"},
      {"load(a) => a", "a rule cannot use load"},
      {std::string(100000, '(') + " => a", "expected an operation"},
      {join(std::vector<std::string>(100000, "ineg("), ""), "may nest only"},
  };
  for (const auto& [text, message] : cases) {
    const Result<Rule> rule = parse_rule(text);
    ASSERT_FALSE(rule) << text;
    EXPECT_TRUE(rule.error().message.contains(message)) << rule.error().message;
  }
}

TEST(Rules, DamagedTextIsRefusedOrRead) {
  constexpr std::string_view kLetters = "()#@,.~-=> 019aefx\xff";
  Random random(1);
  int read = 0;
  for (int i = 0; i < 5000; ++i) {
    std::string text = shipped_rules().rules()[random.below(shipped_rules().rules().size())].text;
    text.replace(random.below(text.size()), random.below(3), random.below(2), random.pick(kLetters));
    const Result<Rule> rule = parse_rule(text);
    read += rule ? 1 : 0;
    ASSERT_TRUE(rule ? !rule->typings.empty() : rule.error().message.starts_with("<rule>:1:")) << text;
  }
  EXPECT_GT(read, 0);
}

Verdict verdict_of(std::string_view text) { return prove::prove_rule(parse_rule(text).value()).value().result.verdict; }

TEST(Rules, EachProofHasARefutedTwin) {
  const std::pair<std::string_view, std::string_view> twins[] = {
      {"iand(a@8, 255) => a", "iand(a, 255) => a"},
      {"fadd(a, -0.0) => a", "fadd(a, 0.0) => a"},
      {"~fadd(a, 0.0) => a", "~fadd(a, 1.0) => a"},
      {"feq(a, a) => true if finite(a)", "feq(a, a) => true"},
      {"umin(a, #c) => a if ieq(c, -1)", "umin(a, #c) => a if ieq(c, 1)"},
      {"iabs(a) => a if ige(a, 0)", "iabs(a) => a if ige(a, -1)"},
      {"reduce.umax(a) => a if uniform(a)", "reduce.umax(a) => a"},
      {"vote_any(a) => ine(ballot(a), 0)", "vote_any(a) => ine(ballot@32(a), 0)"},
      {"reduce.iadd(a) => imul(a, bit_count(ballot(true))) if uniform(a)",
       "reduce.iadd(a) => imul(a, subgroup_size()) if uniform(a)"},
  };
  for (const auto& [right, wrong] : twins) {
    EXPECT_EQ(verdict_of(right), Verdict::kProved) << right;
    EXPECT_EQ(verdict_of(wrong), Verdict::kRefuted) << wrong;
  }
}

TEST(Rules, AConditionThatNeverHoldsIsVacuous) {
  EXPECT_TRUE(prove::prove_rule(parse_rule("ineg(a) => a if ult(a, 0)").value())->result.vacuous);
  EXPECT_FALSE(prove::prove_rule(parse_rule("ineg(a) => a if ult(a, 1)").value())->result.vacuous);
}

TEST(Rules, EndlessListsAreRefused) {
  for (const char* text :
       {"iadd(a, b) => iadd(b, a)", "ineg(a) => ineg(ineg(ineg(a)))", "inot(a) => ixor(a, -1)\nixor(a, -1) => inot(a)",
        "iadd(a, #c) => isub(a, ineg(c))\nisub(a, #c) => iadd(a, ineg(c))"}) {
    const Result<> usable = RuleSet(parse_rules(text, "loop.rules").value()).check_usable();
    ASSERT_FALSE(usable) << text;
    EXPECT_TRUE(usable.error().message.contains("never end"));
  }
  EXPECT_TRUE(shipped_rules().check_usable());
  EXPECT_GE(shipped_rules().rules().size(), 100U);
}

TEST(Rules, EveryShippedRuleMatchesItsOwnLeftSide) {
  Random random(2);
  for (const Rule& rule : shipped_rules().rules()) {
    for (const Typing& typing : rule.typings) {
      Function function;
      Builder builder(function.body());
      Instr* root = plant(builder, rule, typing, random, [&](Type type, bool) { return function.add_param(type); });
      ASSERT_NE(root, nullptr) << rule.text;
      EXPECT_TRUE(match(rule, *root, [](const Instr&, const Instr&) { return true; })) << rule.text;
    }
  }
}

// Runs opt_algebraic on a body that stores %r, and checks the outcome if it fired.
bool fires(std::string_view type, std::string_view body) {
  const Result<Shader> before = parse_shader(cat("lockstep 1\nshader compute\ninput @a: ", type,
                                                 " location=0\ninput @c: bool location=1\npush @u: bool\n",
                                                 "output @o: ", type, " location=0\nfn main() {\n%a: ", type,
                                                 " = load @a\n%c: bool = load @c\n", body, "\nstore @o, %r\n}\n"));
  EXPECT_TRUE(before) << before.error().message;
  if (!before) return false;
  Shader after = before->clone();
  const passes::Pass pass = passes::opt_algebraic_pass();
  if (!passes::run_pass(after, pass)) return false;
  EXPECT_TRUE(validate(after)) << print_shader(after);
  EXPECT_EQ(smt::check(*before, after, {.contract = pass.contract})->verdict, Verdict::kProved) << print_shader(after);
  EXPECT_FALSE(passes::run_pass(after, pass)) << print_shader(after);
  return true;
}

TEST(Matcher, FiresOnlyWhereTheProofApplies) {
  const std::array<std::string_view, 3> cases[] = {
      {"i32", "%r: i32 = iadd 0, %a", "%r: i32 = isub 1, %a"},
      {"i32x2", "%r: i32x2 = imul %a.yx, 1", "%r: i32x2 = imul %a, i32x2(1, 2)"},
      {"i32x2", "%n: i32x2 = inot %a.yx\n%r: i32x2 = iand %n.yx, %a",
       "%n: i32x2 = inot %a.yx\n%r: i32x2 = iand %n, %a"},
      {"i32", "%r: i32 = iand ~%a, ~%a", "%r: i32 = iand ~%a, %a"},
      {"f32", "%r: f32 = fadd %a, 0.0", "%r: f32 = fadd preserve %a, 0.0"},
      {"f32", "%r: f32 = fmul %a, 0.0", "%r: f32 = fmul exact %a, 0.0"},
      {"f32", "%r: f32 = fmul -|%a|, 1.0", "%r: f32 = fmul flush %a, 1.0"},
      {"f32", "%n: f32 = fneg %a\n%r: f32 = fneg %n", "%n: f32 = fneg sat %a\n%r: f32 = fneg %n"},
      {"i32", "%s: i32 = ishl %a, 20\n%r: i32 = ishl %s, 11", "%s: i32 = ishl %a, 20\n%r: i32 = ishl %s, 12"},
      {"bool", "%u: bool = load @u\n%r: bool = vote_any %u", "%r: bool = vote_any %a"},
      {"i32", "%f: i32 = read_first_invocation %a\n%r: i32 = read_first_invocation %f",
       "%f: i32 = read_first_invocation %a\nif %c {\nreturn\n}\n%r: i32 = read_first_invocation %f"},
  };
  for (const auto& [type, matching, near_miss] : cases) {
    EXPECT_TRUE(fires(type, matching)) << matching;
    EXPECT_FALSE(fires(type, near_miss)) << near_miss;
  }
}

}  // namespace
}  // namespace lockstep::rules
