// The error bounds against Vulkan's tables: each admits the worst result that is allowed, and not one that is far off.
#include "ir/interp/machine/error_bound.h"

#include <gtest/gtest.h>

#include <cmath>

namespace lockstep::interp {
namespace {

Tracked exact(double value) { return {from_double(value, 32)}; }

Tracked step(Prim prim, const std::array<Tracked, 3>& sources, AllowedChoices allowed = {},
             Permissions permissions = 0) {
  const int width = is_float_comparison(prim) ? 1 : 32;
  const uint64_t bits = compute(prim, width, 32, sources[0].bits, sources[1].bits, sources[2].bits);
  return {bits, Tracker{allowed}.of_primitive(prim, width, 32, permissions, sources, false, bits)};
}

bool allows_ulps(const Tracked& value, uint64_t count) {
  return allows(value, 32, value.bits + count) && allows(value, 32, value.bits - count);
}
bool allows_offset(const Tracked& value, double by) {
  return allows(value, 32, from_double(to_double(value.bits, 32) + by, 32));
}

TEST(ErrorBound, CoversVulkansUlps) {
  const struct {
    Prim prim;
    double x, y;
    uint64_t ulps;
  } table[] = {{Prim::kFDiv, 1, 3, 3},      {Prim::kFRsq, 3, 0, 2},     {Prim::kFSqrt, 3, 0, 5},
               {Prim::kFExp2, 10.3, 0, 24}, {Prim::kFExp, -7.7, 0, 19}, {Prim::kFLog2, 100, 0, 3},
               {Prim::kFAtan, 0.7, 0, 4096}};
  for (const auto& row : table) {
    const Tracked result = step(row.prim, {exact(row.x), exact(row.y)}, {.vulkan_accuracy = true});
    EXPECT_TRUE(allows_ulps(result, row.ulps)) << name_of(row.prim);
    EXPECT_FALSE(allows_ulps(result, 32 * row.ulps)) << name_of(row.prim);
  }
}

TEST(ErrorBound, CoversVulkansAbsoluteErrors) {
  EXPECT_TRUE(allows_offset(step(Prim::kFLog2, {exact(1.001)}), 0x1p-21));
  EXPECT_FALSE(allows_offset(step(Prim::kFLog2, {exact(1.001)}), 0x1p-16));
  EXPECT_TRUE(allows_offset(step(Prim::kFSin, {exact(3)}), 0x1p-11));
  EXPECT_FALSE(allows_offset(step(Prim::kFSin, {exact(3)}), 0x1p-7));
  EXPECT_TRUE(step(Prim::kFSin, {exact(4)}).bound.is_anything());
}

TEST(ErrorBound, ASumIsOpenOnlyIfItMayBeRewritten) {
  EXPECT_TRUE(step(Prim::kFAdd, {exact(0.1), exact(0.2)}, {.algebraic = true}).bound.has_one_pattern());
  const Tracked cancelled = step(Prim::kFAdd, {exact(1e6), exact(-1e6 + 1)}, {.algebraic = true}, kMayRewrite);
  EXPECT_TRUE(allows_offset(cancelled, 0.0625));
  EXPECT_FALSE(allows_offset(cancelled, 2));
}

TEST(ErrorBound, AnExactStepHasNoErrorUntilSomethingIsAddedToWhatCancelled) {
  const Tracked zero = step(Prim::kFAdd, {exact(1), exact(-1)}, {.algebraic = true}, kMayRewrite);
  EXPECT_FALSE(step(Prim::kFSqrt, {zero}, {.algebraic = true}, kMayRewrite).bound.is_anything());
  EXPECT_TRUE(allows(step(Prim::kFAdd, {zero, exact(1e-9)}, {.algebraic = true}, kMayRewrite), 32, 0));
  EXPECT_FALSE(allows(step(Prim::kFAdd, {exact(0), exact(1e-9)}, {.algebraic = true}, kMayRewrite), 32, 0));
}

TEST(ErrorBound, AComparisonOrAStepIsOpenOnlyNearItsEdge) {
  const Tracked one = step(Prim::kFMul, {exact(0.1), exact(10)}, {.algebraic = true}, kMayRewrite);
  EXPECT_TRUE(step(Prim::kFLt, {one, exact(1)}).bound.is_anything());
  EXPECT_FALSE(step(Prim::kFLt, {one, exact(1.01)}).bound.is_anything());
  EXPECT_TRUE(step(Prim::kFFloor, {one}).bound.is_anything());
  EXPECT_FALSE(step(Prim::kFRoundEven, {one}).bound.is_anything());
}

TEST(ErrorBound, ADenormalMayBeFlushedUnlessItIsPreserved) {
  EXPECT_TRUE(allows(step(Prim::kFMul, {exact(1e-40), exact(2)}, {.denormals = 32}), 32, 0));
  EXPECT_FALSE(allows(step(Prim::kFMul, {exact(1e-40), exact(2)}), 32, 0));
}

TEST(ErrorBound, NarrowingKeepsTenBitsWithinItsRange) {
  const auto narrowed = [](Tracked value, bool is_float) {
    Tracker::narrow(value, is_float, Narrowing::kSigned);
    return value;
  };
  EXPECT_TRUE(allows_offset(narrowed(exact(2049), true), 1));
  EXPECT_FALSE(allows_offset(narrowed(exact(2049), true), 16));
  EXPECT_TRUE(narrowed(exact(70000), true).bound.is_anything());
  EXPECT_TRUE(narrowed({32767}, false).bound.has_one_pattern());
  EXPECT_TRUE(narrowed({32768}, false).bound.is_anything());
}

TEST(ErrorBound, AReductionIsOpenUnlessEveryOrderIsExact) {
  const auto sum = [](double a, double b, double c) {
    Tracked total = exact(a + b + c);
    Tracker{{.reduction_order = true}}.reorder(Op::kFadd, 32, 0, std::array{exact(a), exact(b), exact(c)}, total);
    return total;
  };
  EXPECT_TRUE(sum(1, 2, 3).bound.has_one_pattern());
  EXPECT_TRUE(allows_ulps(sum(0.1, 0.2, 0.3), 1));
}

}  // namespace
}  // namespace lockstep::interp
