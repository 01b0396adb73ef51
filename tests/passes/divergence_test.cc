// The divergence analysis: each way in which divergence spreads, beside a twin that stays uniform.
#include "ir/analysis/divergence.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "ir/text/text.h"
#include "support/strings.h"

namespace lockstep {
namespace {

// Whether lanes may differ in what `body` stores last. It reads %c, which is the lane's own or is shared.
bool stores_divergent(std::string body, bool c_diverges) {
  std::ranges::replace(body, ';', '\n');
  const Result<Shader> shader =
      parse_shader(cat("lockstep 1\ninput @own: i32\npush @shared: i32\noutput @r: i32\nfn main() {\n%c = load @",
                       c_diverges ? "own" : "shared", "\n", body, "\n}\n"));
  EXPECT_TRUE(shader) << shader.error().message;
  const std::vector<Instr*> all = shader->entry().instructions();
  const Instr* store = std::ranges::find_last(all, Op::kStore, &Instr::op).front();
  return Divergence(shader->entry()).is_divergent_at(store->srcs().back().def, store);
}

void expect_follows_c(const std::string& body) {
  EXPECT_TRUE(stores_divergent(body, true)) << body;
  EXPECT_FALSE(stores_divergent(body, false)) << body;
}

TEST(Divergence, SpreadsThroughData) { expect_follows_c("%v = iadd %c, 1;store @r, %v"); }

TEST(Divergence, SpreadsThroughABranchToItsPhis) {
  expect_follows_c("%t = i2b %c;if %t {;} else {;};%v: i32 = phi 1, 2;store @r, %v");
  EXPECT_FALSE(stores_divergent("%t = i2b %c;if %t {;} else {;};%v: i32 = phi 1, 1;store @r, %v", true));
}

TEST(Divergence, ACounterDivergesOnlyAfterAStaggeredLoop) {
  const std::string loop = "loop {;%i: i32 = phi 0, %next;%done = uge %i, %c;if %done {;break;};%next = iadd %i, 1;";
  expect_follows_c(loop + "};store @r, %i");
  EXPECT_FALSE(stores_divergent(loop + "store @r, %i;}", true));
}

TEST(Divergence, OnlyAWholeReductionEndsIt) {
  EXPECT_FALSE(stores_divergent("%v = reduce iadd %c;store @r, %v", true));
  EXPECT_TRUE(stores_divergent("%v = reduce iadd cluster=4 %c;store @r, %v", true));
  EXPECT_TRUE(stores_divergent("%v = inclusive_scan iadd %c;store @r, %v", false));
}

}  // namespace
}  // namespace lockstep
