// Runs each wrong variant on the file test of its trap, where the real pass is proved, and expects it to be caught.
#include <gtest/gtest.h>

#include <string>

#include "app/filetest/file_test.h"
#include "ir/interp/compare/compare.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "smt/check.h"
#include "smt/precision.h"
#include "tests/wrong/wrong_passes.h"

namespace lockstep::passes {

void PrintTo(const WrongPass& wrong, std::ostream* out) { *out << wrong.pass.name; }

namespace {

void expect_wrong_result(const Shader& before, const Shader& after, const Contract& contract, const Target& target) {
  const CompareOptions options = {.contract = contract,
                                  .target = target,
                                  .narrowing = smt::permitted_narrowing(before),
                                  .max_subgroup_size = target.max_subgroup_size};
  EXPECT_TRUE(search_difference(before, after, options, 1, 0, 2000).found.has_value()) << print_shader(after);
  const Result<smt::CheckResult> result =
      smt::check(before, after, {.contract = contract, .target = target, .timeout_seconds = 120});
  ASSERT_TRUE(result.has_value()) << result.error().message;
  EXPECT_EQ(to_string(result->verdict), "refuted") << result->reason;
}

class WrongVariant : public testing::TestWithParam<WrongPass> {};

TEST_P(WrongVariant, IsCaughtOnItsTrap) {
  const WrongPass& wrong = GetParam();
  const Result<FileTest> test = read_file_test(std::string(wrong.trap), all_passes());
  ASSERT_TRUE(test.has_value()) << test.error().message;
  Step step = test->pipeline.steps.front();
  ASSERT_EQ(step.pass->name, wrong.base);
  step.pass = &wrong.pass;

  Shader after = test->shader.clone();
  const bool progress = run_pass(after, step, test->target);
  ASSERT_TRUE(validate(after).has_value()) << print_shader(after);
  if (wrong.fault == WrongPass::Fault::kProgress) {
    EXPECT_NE(progress, print_shader(after) != print_shader(test->shader));
    return;
  }
  if (wrong.fault == WrongPass::Fault::kSecondRun) EXPECT_TRUE(run_pass(after, step, test->target));
  expect_wrong_result(test->shader, after, wrong.pass.contract, step.target(test->target));
}

INSTANTIATE_TEST_SUITE_P(All, WrongVariant, testing::ValuesIn(wrong_passes().begin(), wrong_passes().end()),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace lockstep::passes
