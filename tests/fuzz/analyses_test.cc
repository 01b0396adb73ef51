// The second opinions agree with the real analyses, and object to wrong ones.
#include "fuzz/oracles/analyses.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "fuzz/generator/generate.h"
#include "fuzz/oracles/oracles.h"
#include "ir/analysis/divergence.h"
#include "ir/text/text.h"
#include "passes/inliner.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kStaggeredLoop = R"ssa(
lockstep 1
output @o: i32
fn main() {
  %lane = subgroup_invocation
  loop {
    %i: i32 = phi 0, %next
    %done = uge %i, %lane
    if %done {
      %last = iadd %i, 7
      break
    }
    %next = iadd %i, 1
  }
  store @o, %lane
}
)ssa";

TEST(Analyses, TheRealOnesStandOnGeneratedShaders) {
  for (uint64_t seed = 0; seed < 300; ++seed) {
    const Shader shader = generate(seed, {.pass = seed % 2 == 0 ? "lower_precision" : "opt_uniform_subgroup"});
    EXPECT_EQ(find_false_uniformity(shader, claimed_uniformity, seed), "") << seed;
    EXPECT_EQ(find_wrong_dominance(shader, claimed_dominance, seed), "") << seed;
    EXPECT_EQ(find_wrong_narrowing(shader, claimed_narrowing(shader)), "") << seed;
  }
}

TEST(Analyses, AValueThatNothingReadsIsAskedAboutAfterItsLoop) {
  const Shader shader = parse_shader(kStaggeredLoop).value();
  const Analysis at_the_definition = [](const Function& function) -> Relation {
    return [divergence = Divergence(function)](const Instr* value, const Instr*) {
      return !divergence.is_divergent(value);
    };
  };
  EXPECT_EQ(find_false_uniformity(shader, claimed_uniformity, 0), "");
  EXPECT_TRUE(find_false_uniformity(shader, at_the_definition, 0).contains("uniform at `store @o, %lane`"));
}

TEST(Analyses, ComingEarlierIsNotDominance) {
  const Shader shader = parse_shader(kStaggeredLoop).value();
  const Analysis by_position = [](const Function& function) -> Relation {
    return [all = function.instructions()](const Instr* a, const Instr* b) {
      return std::ranges::find(all, a) < std::ranges::find(all, b);
    };
  };
  EXPECT_EQ(find_wrong_dominance(shader, claimed_dominance, 0), "");
  EXPECT_TRUE(find_wrong_dominance(shader, by_position, 0).contains(" does not dominate "));
}

TEST(Analyses, AnOverlookedNarrowingIsNamed) {
  const Shader shader =
      parse_shader("lockstep 1\ninput @m: f32 mediump\nfn main() {\n%m = load @m\n%less = flt %m, 1.0\n}\n").value();
  NarrowingMap claimed = claimed_narrowing(shader);
  EXPECT_EQ(find_wrong_narrowing(shader, claimed), "");
  claimed[0][shader.entry().instructions()[1]->id()] = Narrowing::kNone;
  EXPECT_EQ(find_wrong_narrowing(shader, claimed),
            "`%less: bool = flt %m, 1.0` is narrowed by the rule, and not narrowed by the analysis");
  EXPECT_NE(find_wrong_narrowing(shader, {}), "");
}

TEST(Nesting, InliningMustHeedTheLimit) {
  constexpr std::string_view kCall =
      "lockstep 1\ninput @c: bool\noutput @o: i32\nfn main() {\ncall f()\n}\n"
      "fn f() {\n%c = load @c\nif %c {\nstore @o, 1\n}\n}\n";
  const passes::Pass heedless{.name = "heedless", .run = [](Shader& shader, const passes::PassContext&) {
                                bool progress = false;
                                for (Instr* instr : shader.entry().instructions()) {
                                  if (instr->op == Op::kCall) passes::inline_call(instr), progress = true;
                                }
                                return progress;
                              }};
  Tally tally;
  Coverage coverage(true);
  EXPECT_EQ(judge(kCall, {.passes = {&heedless}}, tally, coverage).value_or(Failure()).cause, "nesting");
  EXPECT_FALSE(judge(kCall, {.passes = select_passes("inline").value()}, tally, coverage));
  EXPECT_EQ(tally.get("inline", Count::kCompared), 1U);
}

}  // namespace
}  // namespace lockstep::fuzz
