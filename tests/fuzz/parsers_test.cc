// Seeded runs of the parsers' own fuzz oracle.
#include "fuzz/oracles/parsers.h"

#include <gtest/gtest.h>

#include "fuzz/generator/damage.h"

namespace lockstep::fuzz {
namespace {

class ParserTest : public testing::TestWithParam<Mode> {};

TEST_P(ParserTest, RefusesOrReadsBackDamagedInput) {
  Random random(1);
  std::string input;
  int accepted = 0;
  constexpr int kInputs = 1000;
  for (int i = 0; i < kInputs; ++i) {
    input = propose_bytes(GetParam(), random.chance(50) ? input : "", random);
    const Parsed parsed = judge_parser(GetParam(), input);
    ASSERT_FALSE(parsed.failure) << parsed.failure->cause << ": " << parsed.failure->details << '\n' << input;
    accepted += parsed.accepted ? 1 : 0;
  }
  EXPECT_GT(accepted, kInputs / 50);
  EXPECT_LT(accepted, kInputs - (kInputs / 50));
}

INSTANTIATE_TEST_SUITE_P(All, ParserTest,
                         testing::Values(Mode::kText, Mode::kImport, Mode::kRules, Mode::kInputs, Mode::kOptions),
                         [](const auto& info) { return std::string(to_string(info.param)); });

}  // namespace
}  // namespace lockstep::fuzz
