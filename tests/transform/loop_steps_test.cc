// The checker trusts the loop steps, so each is taken on random shaders, and the interpreter must see no difference in
// either direction. LOCKSTEP_STEP_SEEDS asks for a longer run.
#include "ir/transform/loop_steps.h"

#include <gtest/gtest.h>

#include <cstdlib>

#include "fuzz/generator/generate.h"
#include "ir/builder.h"
#include "ir/interp/compare/compare.h"
#include "ir/spirv/glsl.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "support/random.h"
#include "support/strings.h"

namespace lockstep {
namespace {

constexpr std::array kSteps = {LoopStep::kRotate,   LoopStep::kPeel, LoopStep::kUnroll,  LoopStep::kSplit,
                               LoopStep::kUnswitch, LoopStep::kFuse, LoopStep::kSinkExit};

uint64_t seeds(uint64_t usual) {
  const char* wanted = std::getenv("LOCKSTEP_STEP_SEEDS");
  return wanted != nullptr ? std::stoull(wanted) : usual;
}

Shader compile(const std::string& body) {
  const std::string text = cat(R"(#version 450
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 8) in;
layout(push_constant) uniform P { uint n, k; } p;
layout(binding = 0) buffer B { uint U[]; };
void main() {
uint g = gl_LocalInvocationIndex, n = p.n & 7u, s = g, t = p.k, A[10] = uint[](1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
)",
                               body, "U[g * 16u + 15u] = s * 31u + t + A[g] * 7u;\n}\n");
  return spirv::import_module(spirv::compile_glsl(text, Stage::kCompute, "loops").value()).value();
}

// Loops in a row, which depend on each other in all the ways that may forbid a step.
Shader loops_in_a_row(uint64_t seed) {
  constexpr std::array kHeads = {"0u; i < n; i++", "0u; i < n; i++",     "0u; i < n; i++",       "1u; i < n; i++",
                                 "0u; i < g; i++", "0u; i < n; i += 2u", "0u; i < (s & 7u); i++"};
  constexpr std::array kStatements = {"s = s * 3u + i;",
                                      "t = t * 5u + i;",
                                      "t ^= A[i];",
                                      "s += A[i + 1u];",
                                      "A[i] = A[i] * 3u + i;",
                                      "A[i + 1u] = n + i;",
                                      "A[0] += i;",
                                      "U[g * 16u + i] += i + 1u;",
                                      "t += U[g * 16u + i];",
                                      "s ^= U[g * 16u + 2u];",
                                      "s += subgroupAdd(i);",
                                      "if (p.k > 3u) t += 9u; else continue;",
                                      "if ((g & 1u) == 0u) s++;",
                                      "if (i + g == 5u) { U[g * 16u + 14u] = t; break; }",
                                      "if (i == g) { U[g * 16u + 13u] = subgroupAdd(1u); break; }",
                                      "if (i + g == 9u) return;"};
  constexpr std::array kBetween = {"", "", "t += 3u;", "t += s;", "A[2] = 8u;", "U[g * 16u + 1u] = s;", "s += A[1];"};
  Random random(seed);
  std::string body;
  for (int loop = 0; loop < 3; ++loop) {
    body += cat("for (uint i = ", kHeads[random.below(kHeads.size())], ") {");
    for (uint32_t left = 1 + random.below(2); left > 0; --left) body += kStatements[random.below(kStatements.size())];
    body += cat("}\n", kBetween[random.below(kBetween.size())], '\n');
  }
  return compile(body);
}

std::vector<Instr*> loops_of(const Shader& shader) {
  std::vector<Instr*> loops = shader.entry().instructions();
  std::erase_if(loops, [](const Instr* instr) { return instr->op != Op::kLoop; });
  return loops;
}

std::optional<Counterexample> difference(const Shader& a, const Shader& b, uint64_t seed) {
  const CompareOptions options{.contract = Contract::float_exact()};
  return search_difference(a, b, options, seed, 0, 8).found.or_else([&] {
    return search_difference(b, a, options, seed, 0, 8).found;
  });
}

// Takes `step` and then another, and says whether `step` applied.
bool try_step(const Shader& shader, LoopStep step, Random& random) {
  Shader stepped = shader.clone();
  bool has_applied = false;
  for (const LoopStep next : {step, kSteps[random.below(kSteps.size())]}) {
    const std::vector<Instr*> loops = loops_of(stepped);
    if (loops.empty()) return false;
    LoopHints hints;
    const int count = 1 + static_cast<int>(random.below(2));
    if (!take_step(stepped, *loops[random.below(loops.size())], next, count, hints)) break;
    has_applied = true;
    // Any condition will do, so take one that parts the lanes wherever the step allows that.
    for (Instr* instr : stepped.entry().instructions()) {
      const auto branch = hints.free_branches.find(instr);
      if (branch == hints.free_branches.end()) continue;
      Builder b = Builder::before(instr);
      const bool may_part = branch->second.together == Together::kNone && !is_ray_tracing(stepped.stage);
      instr->set_src(
          0, may_part ? b.ieq(b.iand(b.op(Op::kLaneId, {}), b.i32(2)), b.i32(0)) : b.boolean(random.chance(70)));
    }
    const Result<> valid = validate(stepped);
    const std::optional<Counterexample> found = valid ? difference(shader, stepped, random.below(1000)) : std::nullopt;
    EXPECT_TRUE(valid && !found) << "step " << static_cast<int>(next) << ": "
                                 << (valid ? found->summary : valid.error().message) << '\n'
                                 << print_shader(shader) << print_shader(stepped);
  }
  return has_applied;
}

TEST(LoopSteps, KeepWhatLoopsInARowDo) {
  std::map<LoopStep, int> applied;
  for (uint64_t seed = 0; seed < seeds(120) && !HasFailure(); ++seed) {
    const Shader shader = loops_in_a_row(seed);
    Random random(seed);
    for (const LoopStep step : kSteps) applied[step] += try_step(shader, step, random) ? 1 : 0;
    for (int again = 0; again < 3; ++again)
      applied[LoopStep::kFuse] += try_step(shader, LoopStep::kFuse, random) ? 1 : 0;
  }
  for (const LoopStep step : kSteps) EXPECT_GE(applied[step], 2) << static_cast<int>(step);
}

TEST(LoopSteps, KeepWhatGeneratedShadersDo) {
  int applied = 0;
  for (uint64_t seed = 0; seed < seeds(150) && !HasFailure(); ++seed) {
    const Shader shader = fuzz::generate(seed);
    Random random(seed);
    for (const LoopStep step : kSteps) applied += try_step(shader, step, random) ? 1 : 0;
  }
  EXPECT_GT(applied, 50);
}

// The wrong twin: the comparison sees a fusion that the step refuses.
TEST(LoopSteps, FusionRefusesToReadAheadOfAWrite) {
  const auto fuses = [](Shader shader) {
    LoopHints hints;
    return take_step(shader, *loops_of(shader)[0], LoopStep::kFuse, 1, hints);
  };
  const std::string head = "for (uint i = 0u; i < n; i++) ";
  EXPECT_TRUE(fuses(compile(cat(head, "A[i] = g;", head, "s += A[i];"))));
  const std::string ahead = cat(head, "A[i] = g;", head, "s += A[i + 1u];");
  EXPECT_FALSE(fuses(compile(ahead)));
  EXPECT_TRUE(difference(compile(ahead), compile(head + "{ A[i] = g; s += A[i + 1u]; }"), 0));
}

}  // namespace
}  // namespace lockstep
