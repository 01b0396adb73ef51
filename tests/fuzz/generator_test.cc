// Generated and mutated shaders are valid, repeatable and varied, and survive the text form.
#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <set>

#include "fuzz/generator/generate.h"
#include "fuzz/generator/mutate.h"
#include "fuzz/generator/propose.h"
#include "ir/interp/compare/compare.h"
#include "ir/pipeline.h"
#include "ir/spirv/export.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "smt/precision.h"
#include "support/strings.h"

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

// Each is known by a word in the shader's text.
TEST(Generator, WritesEachExtensionSoThatItExportsAndSurvivesThePasses) {
  constexpr int kWanted = 3;
  std::map<std::string_view, int> found;
  for (const std::string_view word :
       {"MatrixMulAddKHR(", "MatrixStoreKHR(", "MatrixLengthKHR(", "OpCompositeInsert(", "RoundingModeRTZ.16",
        "RoundingModeRTZ.32", "#PerVertexKHR", "BaryCoordKHR", "spirv.size.0", "spirv.length.0", "SPV_AMD_gcn_shader",
        "quad_swizzle_amd", "f2f16_rtz", "f2f16_rtne", "i8x4 = vec", "unreachable", " zeroed", "begin_interlock"})
    found[word] = 0;
  const auto is_missing = [](const auto& entry) { return entry.second < kWanted; };
  for (uint64_t seed = 0; seed < 40000 && std::ranges::any_of(found, is_missing); ++seed) {
    const Shader shader = generate(seed);
    ASSERT_FALSE(takes_matrix_for_number(shader)) << "seed " << seed;
    const std::string text = print_shader(shader);
    const auto is_new = [&](const auto& entry) { return is_missing(entry) && text.contains(entry.first); };
    if (std::ranges::none_of(found, is_new)) continue;
    const Result<spirv::Words> words = spirv::export_module(shader);
    if (!words) continue;
    const Result<Shader> imported = spirv::import_module(*words);
    if (!imported && imported.error().unsupported) continue;
    ASSERT_TRUE(imported.has_value()) << "seed " << seed << ": " << imported.error().message;
    // Only a run that ends says anything.
    const Search search = search_difference(shader, *imported, {.contract = Contract::float_shader()}, seed, 0, 8);
    EXPECT_FALSE(search.found) << "seed " << seed;
    if (search.answered == 0) continue;
    for (const passes::Pass& pass : passes::all_passes()) {
      Shader after = shader.clone();
      passes::run_pass(after, passes::Step(pass), Target());
      ASSERT_TRUE(round_trips(after)) << pass.name << ", seed " << seed;
      const CompareOptions options{.contract = pass.contract, .narrowing = smt::permitted_narrowing(shader)};
      EXPECT_FALSE(search_difference(shader, after, options, seed, 0, 8).found) << pass.name << ", seed " << seed;
    }
    for (auto& entry : found) entry.second += is_new(entry) ? 1 : 0;
  }
  for (const auto& [word, count] : found) EXPECT_EQ(count, kWanted) << word;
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
      ASSERT_FALSE(takes_matrix_for_number(results[i])) << "seed " << seed;
      changed[i] += print_shader(results[i]) != print_shader(shader) ? 1 : 0;
    }
  }
  for (const int count : changed) EXPECT_GT(count, kRuns * 8 / 10);
}

TEST(Mutator, GivesEachOutputOfADonorAPlaceOfItsOwn) {
  const Shader host =
      parse_shader("lockstep 1\noutput @own: f32 location=0\nfn main() {\nstore @own, 1.0\n}\n").value();
  const Shader donor = parse_shader(R"(lockstep 1
shader mesh
group_output @given: vertices[i32, 8] location=0
fn main() {
store @given[0], 1
}
)")
                           .value();
  Random random(1);
  const Shader crossed = cross_over(host, donor, random);
  ASSERT_EQ(crossed.variables().size(), 2U);
  EXPECT_NE(crossed.variables()[0]->location, crossed.variables()[1]->location);
}

TEST(Mutator, GivesNoBuiltInASecondType) {
  const auto handing = [](std::string_view type) {
    return parse_shader(cat("lockstep 1\nshader any_hit\npayload @p: ", type,
                            " builtin=IncomingRayPayloadKHR\nfn main() {\nstore @p, 0\n}\n"))
        .value();
  };
  Random random(1);
  EXPECT_EQ(cross_over(handing("i32"), handing("i32"), random).variables().size(), 2U);
  EXPECT_EQ(cross_over(handing("i32"), handing("i64x2"), random).variables().size(), 1U);
}

TEST(Mutator, TellsAMatrixFromANumber) {
  const auto is_confused = [](std::string_view body) {
    return takes_matrix_for_number(
        parse_shader(cat("lockstep 1\noutput @o: i64\nfn main() {\n%m = call make(1)\n", body, R"ssa(
}
builtin fn make(%x: i32) -> i64 name="OpCompositeConstruct(OpTypeCooperativeMatrixKHR(u32,3,4,4,2),u32)"
builtin fn pick(%m: i64, %i: i32) -> i32 name="OpCompositeExtract(u32,OpTypeCooperativeMatrixKHR(u32,3,4,4,2),u32)"
)ssa"))
            .value());
  };
  EXPECT_FALSE(is_confused("%x = call pick(%m, 0)"));
  EXPECT_TRUE(is_confused("%x = call pick(1, 0)"));
  EXPECT_TRUE(is_confused("store @o, %m"));
  EXPECT_FALSE(is_confused("if true {} else {}\n%p: i64 = phi %m, %m\n%x = call pick(%p, 0)"));
  EXPECT_TRUE(is_confused("if true {} else {}\n%p: i64 = phi %m, 1\n%x = call pick(%p, 0)"));
}

}  // namespace
}  // namespace lockstep::fuzz
