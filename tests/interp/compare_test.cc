// The comparison of two shaders: the pairs of pairs.txt, and how a counterexample is explained.
#include "ir/interp/compare/compare.h"

#include <gtest/gtest.h>

#include "ir/interp/compare/error_report.h"
#include "ir/interp/machine/inputs_file.h"
#include "support/files.h"
#include "tests/interp/shaders.h"

namespace lockstep {
namespace {

constexpr int kTrials = 200;

struct Pair {
  std::string name;
  std::string expected;
  std::string stage = "compute";
  std::string header;
  std::array<std::string, 2> bodies;
  bool narrow = false;
  CompareOptions options;
};

void PrintTo(const Pair& pair, std::ostream* out) { *out << pair.name; }

Pair read_head(std::string_view line) {
  const std::vector<std::string_view> words = split(line, ' ');
  Pair pair{std::string(words[1]), std::string(words[2])};
  pair.options.contract = words[3] == "exact" ? Contract::float_exact() : Contract::float_shader();
  for (const std::string_view word : std::span(words).subspan(4)) {
    if (word.starts_with("range=")) {
      const std::vector<std::string_view> parts = split(word.substr(6), ':');
      pair.options.assumptions.ranges.push_back({cat(parts[0]), std::stod(cat(parts[1])), std::stod(cat(parts[2]))});
    } else if (word == "narrow") {
      pair.narrow = true;
    } else if (word == "robust") {
      pair.options.assumptions.robust_buffers = true;
    } else if (word == "fragment") {
      pair.stage = word;
    } else {
      pair.header += cat(' ', word);
    }
  }
  return pair;
}

std::vector<Pair> read_pairs() {
  const std::string text = read_text_file("tests/interp/pairs.txt").value();
  std::vector<Pair> pairs;
  int side = 0;
  for (const std::string_view line : split(text, '\n')) {
    if (line.starts_with("== ")) {
      pairs.push_back(read_head(line));
      side = 0;
    } else if (line == "--") {
      side = 1;
    } else if (!line.empty() && !line.starts_with('#')) {
      pairs.back().bodies[side] += line;
    }
  }
  return pairs;
}

NarrowingMap declared_mediump(const Shader& shader) {
  NarrowingMap map{std::vector<Narrowing>(shader.entry().id_bound())};
  for (const Instr* instr : shader.entry().instructions()) {
    if (is_relaxed(instr->precision)) map[0][instr->id()] = Narrowing::kSigned;
  }
  return map;
}

class Pairs : public testing::TestWithParam<Pair> {};

TEST_P(Pairs, GetTheExpectedAnswer) {
  const Pair& pair = GetParam();
  const Shader before = make_shader(pair.bodies[0], pair.stage + pair.header);
  const Shader after = make_shader(pair.bodies[1], pair.stage + pair.header);
  CompareOptions options = pair.options;
  options.fuel = 2000;
  if (pair.narrow) options.narrowing = declared_mediump(before);

  // Pairs that must not differ get many more trials than those that must.
  const Search search =
      search_difference(before, after, options, 1, 0, pair.expected == "different" ? kTrials : 5 * kTrials);
  EXPECT_GT(search.answered, 0);
  if (!search.found) {
    EXPECT_EQ(search.excused.empty() ? "same" : "excused", pair.expected) << search.excused;
    return;
  }
  const Counterexample explained = explain(before, after, *search.found, options);
  const std::string text = print_inputs(explained.inputs, before, &after);
  ASSERT_EQ("different", pair.expected) << explained.summary << '\n' << text;
  EXPECT_EQ(explained.inputs.fill, Fill::kZero);
  const Result<Inputs> replay = parse_inputs(text, "saved", after);
  ASSERT_TRUE(replay) << replay.error().message;
  EXPECT_EQ(compare(before, after, *replay, options).counterexample.summary, explained.summary);
  EXPECT_FALSE(search_difference(before, before, options, 1, 0, 20).found);
}

INSTANTIATE_TEST_SUITE_P(Compare, Pairs, testing::ValuesIn(read_pairs()),
                         [](const auto& test) { return test.param.name; });

Counterexample refute(std::string_view before_body, std::string_view after_body) {
  const Shader before = make_shader(before_body);
  const Shader after = make_shader(after_body);
  const CompareOptions options{Contract::float_exact()};
  return explain(before, after, search_difference(before, after, options, 0, 0, kTrials).found.value(), options);
}

TEST(Explain, FindsTheLeastTripCount) {
  const Counterexample found = refute("store @u, %a; store @f, %x", "%r = umin %a, 39; store @u, %r; store @f, %x");
  EXPECT_EQ(found.inputs.active, LaneMask(1));
  ASSERT_EQ(found.given.size(), 1U);
  EXPECT_EQ(found.given[0].name, "a");
  EXPECT_EQ(found.summary, "u in lane 0 is 40 before, and 39 after");
}

TEST(Explain, KeepsTheLanesThatMatter) {
  const Counterexample found =
      refute("%r = reduce iadd %a; store @u, %r", "%r = reduce iadd cluster=4 %a; store @u, %r");
  EXPECT_EQ(found.inputs.subgroup_size, 8);
  EXPECT_EQ(found.inputs.active.count(), 2U);
  ASSERT_EQ(found.given.size(), 1U);
  EXPECT_EQ(found.given[0].before.bits, 1U);
}

TEST(Explain, FindsWhereTheRunsPartThroughMemory) {
  constexpr std::string_view kRest = "; store @tmp[1], %p; %q = load @tmp[1]; %r = imul %q, 3; store @u, %r";
  const Counterexample found = refute(cat("%p = iadd %a, %b", kRest), cat("%p = isub %a, %b", kRest));
  ASSERT_TRUE(found.parting);
  EXPECT_EQ(found.parting->value, "%p: i32 = isub %a, %b");
  ASSERT_EQ(found.parting->lanes.size(), 1U);
  EXPECT_EQ(found.parting->lanes[0].before.bits, 1U);
  EXPECT_EQ(found.parting->lanes[0].after.bits, 0xffffffffU);
}

TEST(Compare, HasNoAnswerOutsideTheAssumptions) {
  const Shader before = make_shader("store @f, %x");
  const Shader after = make_shader("store @f, %y");
  const Inputs inputs = parse_inputs("lockstep-inputs 1\nx = 3", "inputs", before).value();
  EXPECT_EQ(compare(before, after, inputs, {}).outcome, Comparison::Outcome::kDifferent);
  const Comparison assumed = compare(before, after, inputs, {.assumptions = {.ranges = {{"x", 0, 1}}}});
  EXPECT_EQ(assumed.outcome, Comparison::Outcome::kNoAnswer);
  EXPECT_NE(assumed.reason.find("x is 3, outside [0, 1]"), std::string::npos) << assumed.reason;
}

TEST(Compare, HasNoAnswerForAnIdBeyondItsCount) {
  const auto storing = [](std::string_view value) {
    return parse_shader(cat("lockstep 1\ninput @id: u32 builtin=SubgroupId\ninput @count: u32 builtin=NumSubgroups\n"
                            "output @o: bool\nfn main() {\n%id = load @id\n%count = load @count\n%c = ult %id, %count\n"
                            "store @o, ",
                            value, "\n}\n"))
        .value();
  };
  const Shader before = storing("%c");
  const auto outcome = [&](std::string_view after, std::string_view given) {
    const Inputs inputs = parse_inputs(cat("lockstep-inputs 1\n", given), "inputs", before).value();
    return compare(before, storing(after), inputs, {}).outcome;
  };
  EXPECT_EQ(outcome("true", "id = 2\ncount = 2"), Comparison::Outcome::kNoAnswer);
  EXPECT_EQ(outcome("true", "id = 1000"), Comparison::Outcome::kNoAnswer);
  EXPECT_EQ(outcome("false", "id = 1\ncount = 2"), Comparison::Outcome::kDifferent);
}

Result<ErrorReport> cost_of_half(Assumptions::Range range) {
  const Shader before = make_shader("%r = fmul %x, %x; store @f, %r; store @u, %a");
  const Shader after = make_shader("%h = f2fmp %x; %p = fmul %h, %h; %r = f2f32 %p; store @f, %r; store @u, %a");
  return measure_error(before, after, {.run = {.assumptions = {.ranges = {std::move(range)}}}, .samples = 2000});
}

TEST(ErrorReport, MeasuresRounding) {
  const ErrorReport report = cost_of_half({"x", 1, 2}).value();
  ASSERT_EQ(report.outputs.size(), 2U);
  const OutputError& square = report.outputs[0];
  // Three roundings of at most 2^-11 each.
  EXPECT_GT(square.relative.error, 0x1p-10);
  EXPECT_LT(square.relative.error, 3 * 0x1p-11);
  EXPECT_EQ(square.overflows, 0);
  const double x = to_double(square.absolute.inputs.at(0).value.bits, 32);
  EXPECT_EQ(square.absolute.before.bits, from_double(x * x, 32));
  EXPECT_EQ(report.outputs[1].absolute.error, 0);
  EXPECT_EQ(report.unranged, (std::vector<std::string>{"a", "b", "y", "z"}));
  EXPECT_NE(to_string(report).find("sampled"), std::string::npos);
}

TEST(ErrorReport, SeesOverflow) {
  const OutputError square = cost_of_half({"x", 0, 300}).value().outputs.at(0);
  EXPECT_GT(square.overflows, 0);
  EXPECT_GT(to_double(square.overflow.inputs.at(0).value.bits, 32), 255);
}

TEST(ErrorReport, RefusesBadRanges) {
  EXPECT_EQ(cost_of_half({"p.q", 0, 1}).error().message.substr(0, 20), "'p.q' names no input");
  EXPECT_EQ(cost_of_half({"x", 1, 0}).error().message, "the range of 'x' is empty");
}

}  // namespace
}  // namespace lockstep
