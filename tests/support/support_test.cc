#include <gtest/gtest.h>

#include "support/random.h"
#include "support/small_vector.h"
#include "support/strings.h"

namespace lockstep {
namespace {

TEST(SmallVector, BehavesLikeAVector) {
  Random random(1);
  SmallVector<uint64_t, 2> small;
  std::vector<uint64_t> plain;
  for (uint64_t step = 0; step < 5000; ++step) {
    if (random.chance(55)) {
      const uint64_t item = plain.empty() || random.chance(50) ? step : small[0];
      small.push_back(item);
      plain.push_back(item);
    } else if (random.chance(70) && !plain.empty()) {
      small.pop_back();
      plain.pop_back();
    } else if (random.chance(50)) {
      plain.resize(random.below(9));
      small.resize(plain.size());
    } else {
      const SmallVector<uint64_t, 2> copy = small;
      small = {step};
      small = copy;
    }
    ASSERT_EQ(std::vector(small.begin(), small.end()), plain) << step;
  }
}

TEST(Cat, WritesTheLongestNumbers) {
  EXPECT_EQ(cat(INT64_MIN, ' ', UINT64_MAX), "-9223372036854775808 18446744073709551615");
  EXPECT_EQ(cat(-2.2250738585072014e-308, "", int8_t{-1}), "-2.2250738585072014e-308-1");
}

}  // namespace
}  // namespace lockstep
