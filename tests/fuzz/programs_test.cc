#include <gtest/gtest.h>

#include <set>

#include "fuzz/case.h"
#include "fuzz/generator/generate.h"
#include "fuzz/programs/assembly/listing.h"
#include "fuzz/programs/assembly/seeds.h"
#include "fuzz/programs/glsl/generate.h"
#include "fuzz/reduce/reduce.h"
#include "ir/interp/compare/compare.h"
#include "ir/spirv/import.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using assembly::Listing;

std::string assembly_of(const Case& input) {
  return module_of(input).and_then([](const spirv::Words& words) { return spirv::disassemble(words); }).value_or("");
}

Shader import_of(const Program& program) {
  return spirv::import_module(module_of(Case{.program = program}).value()).value();
}

bool differ(const Program& before, const Program& after) {
  return search_difference(import_of(before), import_of(after), {.contract = Contract::float_shader()}, 1, 0, 24)
      .found.has_value();
}

TEST(Glsl, IsValidForVulkanDefinedAndVaried) {
  constexpr int kCount = 300;
  std::set<Stage> stages;
  std::string all;
  int defined = 0;
  for (int seed = 0; seed < kCount; ++seed) {
    const Program program = glsl::generate(seed, false);
    const Result<spirv::Words> module = module_of(Case{.program = program});
    ASSERT_TRUE(module) << module.error().message << program.text;
    const Result<Shader> shader = spirv::import_module(*module, {.is_validated = true});
    ASSERT_TRUE(shader) << shader.error().message << program.text;
    const Definedness seen = sample_definedness(*shader, {});
    defined += seen.defined_results != 0 && seen.undefined_runs == 0 ? 1 : 0;
    stages.insert(shader->stage);
    all += program.text + spirv::disassemble(*module).value();
  }
  EXPECT_GT(defined, kCount * 9 / 10);
  EXPECT_GE(stages.size(), 10U);
  for (const char* word :
       {" Unroll", "DontUnroll", "RelaxedPrecision", "NoContraction", "NonUniform\n", "OpSwitch", "OpReturnValue",
        "inout ", "OpTypeMatrix", "} while", "continue;", "OpULessThanEqual", "0x80000000", "subgroup"})
    EXPECT_TRUE(all.contains(word)) << word;
}

TEST(Glsl, MostMutantsCompileAndDiffer) {
  constexpr int kCount = 60;
  Random random(1);
  int useful = 0;
  for (int seed = 0; seed < kCount; ++seed) {
    const Program program = glsl::generate(seed, true);
    const std::string mutant = assembly_of({.program = glsl::mutate(program, random)});
    useful += !mutant.empty() && mutant != assembly_of({.program = program}) ? 1 : 0;
  }
  EXPECT_GT(useful, kCount / 2);
}

TEST(Portable, IsValidForVulkan) {
  for (uint64_t seed = 0; seed < 100; ++seed) {
    const Result<spirv::Words> module = module_of(Case{.seed = seed, .shader = generate(seed, {.portable = true})});
    if (module) EXPECT_TRUE(spirv::validate_module(*module, "", spirv::Rules::kVulkan)) << seed;
  }
}

TEST(Portable, StaysValidForVulkanAsItIsReduced) {
  const auto adds = [](const Case& input) { return assembly_of(input).contains("OpIAdd"); };
  for (uint64_t seed = 0; seed < 6; ++seed) {
    const Case input{.mode = Mode::kCompiler, .shader = generate(seed, {.portable = true})};
    if (adds(input))
      EXPECT_TRUE(spirv::validate_module(module_of(reduce(input, adds, 600)).value(), "", spirv::Rules::kVulkan))
          << seed;
  }
}

TEST(ProgramCase, ReadsBackAsItWasWritten) {
  const Case input{
      .mode = Mode::kCompiler, .seed = 7, .flags = {"--a", "-b 'c d'"}, .program = glsl::generate(3, false)};
  const Case again = parse_case(print_case(input)).value();
  EXPECT_EQ(again.flags, input.flags);
  EXPECT_EQ(print_case(again), print_case(input));
  EXPECT_TRUE(parse_case("; program: 1\n; form: frog\n").error().message.contains("did you mean 'frag'"));
  EXPECT_TRUE(parse_case("; program: 2\n; form: frag\n").error().message.contains("version 2"));
}

// As the tests of an optimiser are: it writes nothing, reads what it never wrote, and is not quite for Vulkan.
std::string with_dead_local(std::string_view model, std::string_view operation) {
  return cat("OpCapability Shader\nOpMemoryModel Logical GLSL450\nOpEntryPoint ", model, " %main \"main\"\n",
             model == "Fragment" ? "OpExecutionMode %main OriginLowerLeft\n" : "", R"(
    %void = OpTypeVoid
    %fn = OpTypeFunction %void
    %int = OpTypeInt 32 1
    %one = OpConstant %int 1
    %two = OpConstant %int 2
    %pair = OpTypeArray %int %two
    %to_pair = OpTypePointer Function %pair
    %to_int = OpTypePointer Function %int
    %main = OpFunction %void None %fn
    %entry = OpLabel
    %a = OpVariable %to_pair Function
    %p = OpAccessChain %to_int %a %one
    %x = OpLoad %int %p
    %y = )",
             operation, R"( %int %x %two
    OpStore %p %y
    OpReturn
    OpFunctionEnd)");
}

std::vector<Program> seeds_of(const std::string& text) {
  return assembly::seeds_from(spirv::assemble(text, "").value(), "seed").value();
}

TEST(Seeds, ShowWhatLocalsHold) {
  for (const char* model : {"Fragment", "GLCompute", "Vertex"}) {
    const std::vector<Program> adds = seeds_of(with_dead_local(model, "OpIAdd"));
    const std::vector<Program> subtracts = seeds_of(with_dead_local(model, "OpISub"));
    ASSERT_EQ(adds.size(), 3U) << model;
    EXPECT_FALSE(differ(adds[0], subtracts[0])) << model;
    EXPECT_FALSE(differ(adds[2], adds[2])) << model;
    EXPECT_TRUE(differ(adds[2], subtracts[2])) << model;
  }
}

TEST(Seeds, MostMutantsAreValidAndDiffer) {
  constexpr int kCount = 60;
  Random random(1);
  int useful = 0;
  for (int seed = 0; seed < kCount; ++seed) {
    const Program program = assembly::seeds_from(module_of(glsl::generate(seed, true)).value(), "").value()[0];
    const std::string mutant = assembly_of({.program = assembly::mutate(program, random)});
    useful += !mutant.empty() && mutant != assembly_of({.program = program}) ? 1 : 0;
  }
  EXPECT_GT(useful, kCount / 2);
}

TEST(Listing, KeepsStringsWhole) {
  const Listing listing = Listing::parse("OpName %a \"x ; \\\" OpNop\" ; OpNop\n%b = OpTypeVoid");
  ASSERT_EQ(listing.lines.size(), 2U);
  EXPECT_EQ(listing.lines[0].operands[1], "\"x ; \\\" OpNop\"");
  EXPECT_EQ(listing.lines[1].result, "%b");
}

bool subtracts_in_loop(const Case& input) {
  const std::string text = assembly_of(input);
  const size_t loop = text.find("OpLoopMerge");
  return loop != std::string::npos && text.find("OpISub", loop) != std::string::npos &&
         std::ranges::contains(input.flags, "--needed");
}

TEST(ReduceProgram, LeavesLittleOfEitherForm) {
  Case input{.flags = {"--a", "--needed", "--b"}};
  for (uint64_t seed = 0; !input.program || input.program->stage == Stage::kCompute || !subtracts_in_loop(input);
       ++seed)
    input.program = glsl::generate(seed, true);
  const Case source = reduce(input, subtracts_in_loop, 600);
  EXPECT_EQ(source.flags, std::vector<std::string>{"--needed"});
  EXPECT_EQ(source.program->stage, Stage::kCompute) << source.program->text;
  EXPECT_LE(split(source.program->text, '\n').size(), 22U) << source.program->text;

  input.program = assembly::seeds_from(module_of(input).value(), "").value()[0];
  const Case module = reduce(input, subtracts_in_loop, 600);
  EXPECT_TRUE(subtracts_in_loop(module));
  EXPECT_LE(Listing::parse(module.program->text).lines.size(), 80U) << module.program->text;
}

}  // namespace
}  // namespace lockstep::fuzz
