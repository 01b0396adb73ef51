// Each step in steps.txt gets its verdict, and its wrong twin is not proved.
#include <gtest/gtest.h>

#include <regex>

#include "app/nir/step.h"
#include "support/strings.h"
#include "tests/support/twins.h"

namespace lockstep::nir {
namespace {

constexpr std::string_view kStart = R"(block b0:
32 %0 = load_const (0x00000000)
32 %1 = load_const (0x00000001)
32 %2 = load_const (0x00000002)
32 %4 = load_const (0x00000004)
32 %8 = load_const (0x00000008)
32 %16 = load_const (0x00000010 = 16)
32 %31 = load_const (0x0000001f = 31)
32 %60 = load_const (0x3f800000 = 1.000000)
32 %61 = load_const (0x40000000 = 2.000000)
32 %21 = imul %20, %16 (0x10)
32x2 %29 = @vulkan_resource_index (%0 (0x0)) (desc_set=0, binding=0, desc_type=SSBO)
32x2 %30 = @vulkan_resource_index (%0 (0x0)) (desc_set=0, binding=1, desc_type=SSBO)
32 %22 = mov %29.x
32 %23 = mov %30.x
32x3 %24 = @load_ssbo (%22, %21) (access=none, align_mul=4, align_offset=0)
32 %10 = mov %24.x
32 %11 = mov %24.y
32 %12 = mov %24.z
)";

std::string print_of(const TwinCase& step, bool is_after, bool is_wrong) {
  std::smatch found;
  const std::string stage = std::regex_search(step.words, found, std::regex("[A-Z_]+")) ? found.str() : "COMPUTE";
  const std::string text = step.side(is_after, is_wrong);
  const size_t end = std::min(text.find("----\n"), text.size());
  std::string head;
  std::string body;
  for (const std::string_view line : split(std::string_view(text).substr(0, end), '\n')) {
    const bool is_head = std::regex_search(std::string(line), std::regex(R"(^(decl_var \S|\w+: ))"));
    append(is_head ? head : body, line, '\n');
  }
  const bool has_lanes = stage != "RAYGEN" && stage != "MISS";
  return cat(
      kFirstWords, stage, "\nworkgroup_size: 16, 1, 1\n", head, "decl_function main (0 params)\nimpl main {\n",
      has_lanes ? "32 %20 = @load_subgroup_invocation\n" : "32x3 %19 = @load_ray_launch_id\n32 %20 = mov %19.x\n",
      kStart, body, "@store_ssbo (%99, %23, %21) (wrmask=x, access=none, align_mul=4, align_offset=0)\n}\n",
      text.substr(std::min(end + 5, text.size())));
}

struct Steps : testing::TestWithParam<TwinCase> {
  static std::string verdict(bool is_wrong, double seconds = 120) {
    const Step step{.pass = "nir_opt_test",
                    .before = std::make_shared<Text>(print_of(GetParam(), false, is_wrong)),
                    .after = std::make_shared<Text>(print_of(GetParam(), true, is_wrong))};
    const Result<StepResult> checked =
        StepChecker::read(step, "before", "after").and_then([&](const StepChecker& each) {
          return each.check({.timeout_seconds = seconds});
        });
    if (!checked) return checked.error().message;
    return cat(checked->is_skipped ? "skipped" : to_string(checked->result.verdict),
               checked->result.vacuous ? " in vain: " : ": ", checked->result.reason);
  }
};

TEST_P(Steps, GetsItsVerdictAndItsTwinIsNotProved) {
  const std::string& words = GetParam().words;
  const std::string wanted = words.contains("skipped") ? "skipped" : (words.contains("unknown") ? "unknown" : "proved");
  const std::string right = verdict(false);
  EXPECT_TRUE(right.starts_with(wanted + ':')) << right;
  if (wanted != "proved") return;
  // The twin of an `open` case is often stuck for good, and a limit cannot make it proved.
  const std::string wrong = words.contains("open") ? verdict(true, 3) : verdict(true);
  EXPECT_TRUE(wrong.starts_with("refuted:") || (words.contains("open") && wrong.starts_with("unknown:"))) << wrong;
}

INSTANTIATE_TEST_SUITE_P(Nir, Steps, testing::ValuesIn(read_twin_cases("tests/nir/steps.txt")),
                         [](const auto& each) { return each.param.identifier(); });

}  // namespace
}  // namespace lockstep::nir
