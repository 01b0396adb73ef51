// A pass that changes no value still fails if it gives a permission away, or drops a qualifier or an effect.
#include <gtest/gtest.h>

#include <string>

#include "fuzz/oracles/legality.h"
#include "fuzz/oracles/oracles.h"
#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kInterface = R"ssa(
input @x: f32 location=0
output @o: f32 location=0
buffer @b: { a: [f32] } binding=0
buffer @v: { a: [f32] } binding=1 volatile
)ssa";

std::string shader_text(std::string_view body, std::string_view head) {
  return cat("lockstep 1\n", head, kInterface, "fn main() {\n%x = load @x\n%lane = subgroup_invocation\n", body,
             "\n}\n");
}

// What an ordinary run says of a pass that makes one text of the other. It must say so whichever oracles the seed
// picks.
std::string verdict_on(const std::string& before, const std::string& after) {
  const std::string wanted = print_shader(parse_shader(after).value());
  const passes::Pass pass{.name = "rewrite", .run = [&](Shader& shader, const passes::PassContext&) {
                            if (print_shader(shader) == wanted) return false;
                            shader = parse_shader(wanted).value();
                            return true;
                          }};
  Tally tally;
  Coverage coverage(true);
  std::string verdict;
  for (int seed = 0; seed < 3; ++seed) {
    const std::optional<Failure> failure =
        judge(cat("; seed: ", seed, '\n', before), {.passes = {&pass}}, tally, coverage);
    const std::string cause = failure ? failure->cause : "none";
    EXPECT_TRUE(seed == 0 || cause == verdict) << cause << " after " << verdict;
    verdict = cause;
  }
  EXPECT_EQ(tally.get("rewrite", Count::kCompared), 3U);
  return verdict;
}

std::string verdict(std::string_view before, std::string_view after, std::string_view head = "") {
  return verdict_on(shader_text(before, head), shader_text(after, head));
}

TEST(Losses, EachGainedPermissionFails) {
  const auto product = [](std::string_view options) { return cat("%y = fmul ", options, " %x, 3.0\nstore @o, %y"); };
  for (const std::string_view looser :
       {"preserve", "exact", "exact preserve mediump", "exact preserve allow_contract",
        "exact preserve allow_reassociate", "exact preserve no_nan", "exact preserve no_signed_zero"}) {
    EXPECT_EQ(verdict(product("exact preserve"), product(looser)), "permissions") << looser;
    EXPECT_EQ(verdict(product(looser), product("exact preserve")), "none") << looser;
  }
}

TEST(Losses, TheSaturateThatStaysMustTakeOnTheOthersControls) {
  const std::string_view twice = "%a = fsat open_nan %x\n%b = fsat exact preserve %a\nstore @o, %b";
  EXPECT_EQ(verdict(twice, "%a = fsat open_nan %x\nstore @o, %a"), "permissions");
  EXPECT_EQ(verdict(twice, "%a = fsat exact preserve %x\nstore @o, %a"), "none");
}

TEST(Losses, AnInstructionThatTheTargetLacksFails) {
  const std::string_view store = "\n%y: f32 = u2f %n\nstore @o, %y";
  const std::string counted =
      cat("%all: i32 = ballot true\n%low: i32 = subgroup_lt_mask\n%m = iand %all, %low\n%n = bit_count %m", store);
  const std::string by_mbcnt = cat("%all: i32 = ballot true\n%n: i32 = mbcnt %all, 0", store);
  const auto on = [](std::string_view target, const std::string& before, const std::string& after) {
    return verdict_on(cat("; target: ", target, '\n', shader_text(before, "")), shader_text(after, ""));
  };
  EXPECT_EQ(on("generic(has_mbcnt=true)", counted, by_mbcnt), "none");
  EXPECT_EQ(on("generic", by_mbcnt, cat("%unused = iadd %lane, 1\n", by_mbcnt)), "none");
  EXPECT_EQ(find_new_illegal(parse_shader(shader_text(counted, "")).value(),
                             parse_shader(shader_text(by_mbcnt, "")).value(), {}),
            "AFTER has `%n: i32 = mbcnt %all, 0`, but the target has no mbcnt");
}

TEST(Losses, ADroppedEffectFails) {
  for (const std::string_view effect :
       {"%y = load @v.a[%lane]", "%y = atomic_load scope=1 @b.a[%lane]", "memory_barrier scope=1 pattern=72"}) {
    EXPECT_EQ(verdict(effect, ""), "permissions") << effect;
    EXPECT_EQ(verdict(cat("if false {\n", effect, "\n} else {}"), ""), "none") << effect;
  }
  EXPECT_EQ(verdict("%y = load @b.a[%lane]", ""), "none");
}

TEST(Losses, AnAccessKeepsItsQualifiers) {
  const std::string_view head = "shader compute #VulkanMemoryModel";
  const std::string_view loads = "%p = load @b.a[%lane]\n%c = load non_private coherent scope=5 @b.a[%lane]\n";
  EXPECT_EQ(verdict(cat(loads, "store @o, %c"), cat(loads, "store @o, %p"), head), "permissions");
  EXPECT_EQ(verdict(cat(loads, "store @o, %p"), cat(loads, "store @o, %c"), head), "none");
}

}  // namespace
}  // namespace lockstep::fuzz
