#include "fuzz/compiler/patience.h"

#include <gtest/gtest.h>

namespace lockstep {
namespace {

TEST(Patience, FollowsAnEmptyShaderWithinTheLimits) {
  EXPECT_EQ(Patience(60, 0.001).seconds(), Patience::kLeastSeconds);
  EXPECT_EQ(Patience(60, 0.125).seconds(), 25);
  EXPECT_EQ(Patience(1, 0.125).seconds(), 1);
}

TEST(Patience, RunsShortUntilWorkHasMadeUpForAHang) {
  Patience patience(60, 0.01);
  const auto work = [&](int runs) {
    for (int run = 0; run < runs; ++run) patience.note_result(500, 0.01);
  };
  work(100);
  EXPECT_EQ(patience.seconds_for(500), 3);
  patience.note_hang(3);
  EXPECT_NEAR(patience.seconds_for(500), 0.2, 0.01);
  EXPECT_NEAR(patience.seconds_for(2500), 1, 0.05);
  EXPECT_EQ(patience.seconds_for(50000), 3);
  work(6000);
  EXPECT_EQ(patience.seconds_for(500), 3);
}

}  // namespace
}  // namespace lockstep
