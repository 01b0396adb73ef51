// Each rewrite in families.txt is proved, and its wrong twin is not.
#include <gtest/gtest.h>

#include "ir/spirv/glsl.h"
#include "ir/spirv/import.h"
#include "smt/check.h"
#include "support/strings.h"
#include "tests/support/twins.h"

namespace lockstep::smt {
namespace {

constexpr std::string_view kPreamble = R"(#version 450
#extension GL_KHR_shader_subgroup_arithmetic : enable
#extension GL_KHR_shader_subgroup_ballot : enable
#extension GL_KHR_memory_scope_semantics : enable
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : enable
layout(local_size_x = 64) in;
layout(push_constant) uniform P { uint n, k; float x, y; } p;
layout(binding = 0) buffer O { uint r, s; float f; } o;
layout(binding = 1) buffer Written { uint U[]; };
layout(binding = 2) readonly buffer Integers { uint V[]; };
layout(binding = 3) readonly buffer Floats { float F[]; };
layout(binding = 4, r32ui) uniform uimage2D first;
layout(binding = 5, r32ui) uniform uimage2D second;
shared uint S[64];
void main() {
uint g = gl_GlobalInvocationID.x, n = p.n, k = p.k;
float x = p.x, y = p.y;
)";

Shader side_of(const TwinCase& pair, bool is_after, bool is_wrong) {
  const std::string side = pair.side(is_after, is_wrong);
  const Result<spirv::Words> words = spirv::compile_glsl(cat(kPreamble, side, "}\n"), Stage::kCompute, pair.title);
  EXPECT_TRUE(words) << words.error().message;
  return spirv::import_module(words.value()).value();
}

struct Family : testing::TestWithParam<TwinCase> {
  static CheckResult run(bool is_wrong, bool is_backwards) {
    const TwinCase& pair = GetParam();
    // The twin of an `open` case is often stuck for good, and a limit cannot make it proved.
    const CheckOptions options{.timeout_seconds = is_wrong && pair.words.contains("open") ? 3.0 : 120.0,
                               .require_defined = pair.words.contains("defined")};
    return check(side_of(pair, is_backwards, is_wrong), side_of(pair, !is_backwards, is_wrong), options).value();
  }
};

TEST_P(Family, IsProvedAndItsTwinIsNot) {
  for (const bool is_backwards : {false, true}) {
    if (GetParam().words.contains("wrong") || (is_backwards && !GetParam().words.contains("both"))) continue;
    const CheckResult right = run(false, is_backwards);
    EXPECT_TRUE(right.verdict == Verdict::kProved && !right.vacuous)
        << (is_backwards ? "backwards: " : "") << right.reason;
  }
  const CheckResult wrong = run(true, false);
  EXPECT_TRUE(GetParam().words.contains("open") ? wrong.verdict != Verdict::kProved
                                                : wrong.verdict == Verdict::kRefuted)
      << to_string(wrong.verdict) << ": " << wrong.reason;
}

INSTANTIATE_TEST_SUITE_P(Rewrites, Family, testing::ValuesIn(read_twin_cases("tests/smt/families.txt")),
                         [](const auto& each) { return each.param.identifier(); });

}  // namespace
}  // namespace lockstep::smt
