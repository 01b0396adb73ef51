// Generated and mutated shaders are valid, repeatable and varied, and survive the text form.
#include <gtest/gtest.h>

#include <set>

#include "fuzz/generator/generate.h"
#include "fuzz/generator/mutate.h"
#include "fuzz/generator/propose.h"
#include "ir/pipeline.h"
#include "ir/spirv/export.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"

namespace lockstep::fuzz {
namespace {

testing::AssertionResult round_trips(const Shader& shader) {
  const std::string text = print_shader(shader);
  if (const Result<> valid = validate(shader); !valid)
    return testing::AssertionFailure() << valid.error().message << text;
  const Result<Shader> parsed = parse_shader(text);
  if (!parsed) return testing::AssertionFailure() << parsed.error().message << '\n' << text;
  if (print_shader(*parsed) != text) return testing::AssertionFailure() << text << print_shader(*parsed);
  return testing::AssertionSuccess();
}

TEST(Generator, WritesValidShadersWithEveryAluOpcode) {
  std::set<Op> seen;
  for (uint64_t seed = 0; seed < 24000; ++seed) {  // The rarest opcodes need two rare widths in one mix.
    const Shader shader = generate(seed, {.portable = seed % 5 == 0});
    ASSERT_TRUE(seed < 3000 ? round_trips(shader) : testing::AssertionResult(validate(shader).has_value()))
        << "seed " << seed;
    for (const Instr* instr : shader.entry().instructions()) seen.insert(instr->op);
  }
  for (const OpInfo& entry : all_ops()) {
    const bool expected = entry.op_class == OpClass::kAlu || entry.op_class == OpClass::kSubgroup;
    EXPECT_TRUE(!expected || seen.contains(entry.op)) << entry.name;
  }
}

TEST(Generator, WritesEveryStageAndKindOfMemorySoThatItExports) {
  std::set<Stage> stages;
  std::set<Storage> storages;
  std::set<Op> seen;
  for (uint64_t seed = 0; seed < 2500; ++seed) {
    const Shader shader = generate(seed);
    if (!spirv::export_module(shader)) continue;
    stages.insert(shader.stage);
    for (const auto& variable : shader.variables()) storages.insert(variable->storage);
    for (const Instr* instr : shader.entry().instructions()) seen.insert(instr->op);
  }
  EXPECT_EQ(stages.size(), static_cast<size_t>(Stage::kCallable) + 1);
  EXPECT_EQ(storages.size(), static_cast<size_t>(Storage::kMemory) + 1);
  EXPECT_TRUE(seen.contains(Op::kForeign));
  for (const PipelineOp& entry : pipeline_ops()) EXPECT_TRUE(seen.contains(entry.op)) << info(entry.op).name;
}

TEST(Generator, EachPassChangesAFifthOfItsShaders) {
  constexpr int kRuns = 500;
  for (const passes::Pass& pass : passes::all_passes()) {
    Random random(1);
    int changed = 0;
    for (int run = 0; run < kRuns; ++run) {
      Case input = fresh_case({.passes = {&pass}}, random);
      changed += passes::run_pass(input.shader, passes::parse_steps(input.passes)->front(), input.target) ? 1 : 0;
    }
    EXPECT_GE(changed, kRuns / 5) << pass.name;
  }
}

TEST(Generator, DependsOnlyOnItsSeed) {
  EXPECT_EQ(print_shader(generate(7)), print_shader(generate(7)));
  EXPECT_NE(print_shader(generate(7)), print_shader(generate(8)));
}

TEST(Mutator, ChangesShadersAndKeepsThemValid) {
  constexpr int kRuns = 600;
  std::array<int, 3> changed{};
  Random random(1);
  for (uint64_t seed = 0; seed < kRuns; ++seed) {
    Shader shader = generate(seed);
    remove_unused_declarations(shader);
    const std::array results = {tweak(shader, random), mutate(shader, random, "", false),
                                cross_over(shader, generate(seed + 1), random)};
    for (size_t i = 0; i < results.size(); ++i) {
      ASSERT_TRUE(round_trips(results[i])) << "seed " << seed;
      changed[i] += print_shader(results[i]) != print_shader(shader) ? 1 : 0;
    }
  }
  for (const int count : changed) EXPECT_GT(count, kRuns * 8 / 10);
}

}  // namespace
}  // namespace lockstep::fuzz
