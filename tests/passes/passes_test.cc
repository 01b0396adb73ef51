// What a file test cannot say: the registry's errors, limits, statistics, the builtins, and the file-test runner
// itself.
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <string>
#include <utility>
#include <vector>

#include "app/filetest/file_test.h"
#include "ir/analysis/precision.h"
#include "ir/builder.h"
#include "ir/builtins/builtins.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "passes/statistics.h"
#include "smt/check.h"
#include "smt/precision.h"
#include "support/files.h"
#include "support/strings.h"
#include "tests/wrong/wrong_passes.h"

namespace lockstep::passes {
namespace {

Shader parse(std::string_view text) {
  Result<Shader> shader = parse_shader(cat("lockstep 1\n", text));
  EXPECT_TRUE(shader.has_value()) << shader.error().message;
  return std::move(shader).value();
}

TEST(Registry, ReadsStepsAndWritesThemBack) {
  const auto steps = parse_steps(" opt_fsat( through_phis = false ) ,dce(),lower_precision(locals,integers=1)");
  ASSERT_TRUE(steps.has_value()) << steps.error().message;
  ASSERT_EQ(steps->size(), 3);
  EXPECT_EQ(to_string((*steps)[0]), "opt_fsat(through_phis=false)");
  EXPECT_EQ(to_string((*steps)[1]), "dce");
  EXPECT_EQ(to_string((*steps)[2]), "lower_precision(integers=true,locals=true)");
}

TEST(Registry, NamesTheMistake) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases = {
      {"opt_fsta", "unknown pass 'opt_fsta'; did you mean 'opt_fsat'?"},
      {"zzzzzzzzzzzz", "; there are "},
      {"dce,", "a pass's name is missing"},
      {"", "a pass's name is missing"},
      {"opt_fsat(through_phi=false)", "did you mean 'through_phis'?"},
      {"dce(fast)", "unknown option 'fast'; it has none"},
      {"opt_fsat(through_phis=maybe)", "takes false or true, not 'maybe'"},
      {"opt_uniform_subgroup(ballot_bits=48)", "takes 32 or 64, not '48'"},
      {"opt_uniform_subgroup(ballot_bits)", "takes 32 or 64, not ''"},
      {"opt_fsat(through_phis,through_phis)", "given twice"},
      {"opt_fsat(through_phis,dce", "must end with ')'"},
  };
  for (const auto& [text, message] : cases) {
    const auto steps = parse_steps(text);
    ASSERT_FALSE(steps.has_value()) << text;
    EXPECT_TRUE(steps.error().message.contains(message)) << steps.error().message;
  }
}

TEST(Pipeline, StopsWhenItsObserverSaysSo) {
  Shader shader = parse("output @o: f32\nfn main() {\n%a = fadd 1.0, 2.0\n%b = fsin %a\nstore @o, %a\n}");
  const Pipeline pipeline{.steps = parse_steps("fold_constants,dce").value()};
  run_pipeline(shader, pipeline, {}, [](const StepReport& report) {
    EXPECT_EQ(report.before.instruction_count(), 4);
    return false;
  });
  EXPECT_EQ(shader.instruction_count(), 3);
}

TEST(Statistics, CountsAValueAsLiveThroughTheLoopThatUsesIt) {
  const Statistics statistics = statistics_of(parse(R"(input @i: i32
    output @o: f32
    fn main() {
      %i = load @i
      loop {
        %a = reduce iadd %i
        %b: f32 = i2f %a
        %c = fmul %b, %b
        %d = fadd %b, %c
        store @o, %d
      }
    })"));
  EXPECT_EQ(statistics.instructions, 9);
  EXPECT_EQ(statistics.conversions, 1);
  EXPECT_EQ(statistics.subgroup_operations, 1);
  EXPECT_EQ(statistics.peak_live_values, 3);
}

TEST(Inline, LeavesAShaderThatWouldExplode) {
  std::string text = "output @o: f32\nfn main() {\ncall f0()\n}\nfn f40() {\nstore @o, 1.0\n}\n";
  for (int i = 0; i < 40; ++i) text += cat("fn f", i, "() {\ncall f", i + 1, "()\ncall f", i + 1, "()\n}\n");
  Shader shader = parse(text);
  std::vector<std::string> notes;
  EXPECT_FALSE(run_pass(shader, *find_pass("inline"), {}, &notes));
  ASSERT_EQ(notes.size(), 1);
  EXPECT_TRUE(notes[0].starts_with("calls stay"));
}

// A shader that stores the builtin's result for these scalar or vector arguments.
Shader calling(std::string_view name, const std::vector<std::vector<double>>& arguments) {
  Shader shader;
  const Type type = kF32.with_components(static_cast<int>(arguments[0].size()));
  Function* builtin = define_builtin(shader, name, type);
  Builder b(shader.entry().body());
  std::vector<Operand> sources;
  for (const std::vector<double>& argument : arguments) {
    Bits bits{};
    std::ranges::transform(argument, bits.begin(), [](double value) { return from_double(value, 32); });
    sources.emplace_back(shader.entry().constant(type, bits));
  }
  Variable output{.name = "o", .storage = Storage::kOutput, .type = DataType::of(builtin->return_type)};
  lay_out(output.type, output.storage);
  b.store(shader.add_variable(output), {}, b.call(builtin, sources));
  b.emit({.op = Op::kReturn});
  return shader;
}

struct BuiltinCase {
  std::string_view name;
  std::vector<std::vector<double>> arguments;
  std::vector<double> result;
};

const std::vector<BuiltinCase> kBuiltinCases = {
    {"clamp", {{5, -5}, {0, 0}, {2, 2}}, {2, 0}},
    {"degrees", {{1}}, {57.29578}},
    {"distance", {{4, 6}, {1, 2}}, {5}},
    {"dot", {{1, 2, 3}, {4, 5, 6}}, {32}},
    {"faceforward", {{1, 2}, {1, 0}, {1, 0}}, {-1, -2}},
    {"length", {{3, 4}}, {5}},
    {"mix", {{2}, {10}, {0.25}}, {4}},
    {"normalize", {{3, 4}}, {0.6, 0.8}},
    {"radians", {{180}}, {3.1415927}},
    {"reflect", {{1, -1}, {0, 1}}, {1, 1}},
    {"smoothstep", {{0, 0}, {4, 4}, {1, 9}}, {0.15625, 1}},
    {"step", {{1, 1, 1}, {0, 1, 2}}, {0, 1, 1}},
};

TEST(Builtins, ComputeWhatGlslSays) {
  ASSERT_EQ(kBuiltinCases.size(), builtin_names().size());
  for (const BuiltinCase& entry : kBuiltinCases) {
    Shader shader = calling(entry.name, entry.arguments);
    ASSERT_TRUE(validate(shader).has_value()) << entry.name;
    run_pipeline(shader, {.steps = parse_steps("inline,fold_constants").value()});
    const Operand stored = shader.entry().body().first()->src(0);
    ASSERT_EQ(stored.components, entry.result.size()) << entry.name;
    for (int c = 0; c < stored.components; ++c) {
      EXPECT_NEAR(to_double(stored.constant_bits()[c], 32), entry.result[c], 1e-5) << entry.name;
    }
  }
}

TEST(Builtins, AreDeclaredByNameAndFloatType) {
  const auto error_of = [](std::string_view lines) {
    return parse_shader(cat("lockstep 1\n", lines, "\nfn main() {}")).error_or(Error{}).message;
  };
  EXPECT_EQ(error_of("use mix: f16x2\nuse mix: f16x2"), "");
  EXPECT_TRUE(error_of("use smothstep: f32").contains("smoothstep"));
  EXPECT_TRUE(error_of("use mix: i32").contains("a builtin takes floats"));
  EXPECT_TRUE(error_of("use mix: f32\nfn mix_f32() {}").contains("defined twice"));
}

TEST(Builtins, AreLoweredAndProved) {
  const Pass& lower = *find_pass("lower_precision");
  for (const BuiltinCase& entry : kBuiltinCases) {
    Shader before = calling(entry.name, entry.arguments);
    Instr* call = before.entry().body().first();
    for (uint32_t i = 0; i < call->num_srcs(); ++i) {
      Variable input{.name = cat("a", i), .storage = Storage::kInput, .type = DataType::of(call->src(i).type())};
      input.precision = Precision::kMedium;
      input.location = i;
      lay_out(input.type, input.storage);
      call->set_src(i, Builder::before(call).load(before.add_variable(input)));
    }
    Shader after = before.clone();
    ASSERT_TRUE(run_pass(after, lower)) << entry.name;
    EXPECT_EQ(std::ranges::count(after.entry().instructions(), Op::kCall, &Instr::op), 0) << entry.name;
    const smt::CheckResult result =
        smt::check(before, after, {.contract = lower.contract, .timeout_seconds = 120}).value();
    EXPECT_EQ(to_string(result.verdict), "proved") << entry.name << ": " << result.reason;
  }
}

// The passes and the checker work the rule out separately, and must arrive at the same.
TEST(Precision, AgreesWithTheCheckerOnEveryFileTest) {
  int narrowable = 0;
  for (const auto& file : std::filesystem::recursive_directory_iterator("tests/passes")) {
    if (file.path().extension() != ".ssa") continue;
    const Shader shader = read_file_test(file.path(), all_passes()).value().shader;
    const NarrowingMap permitted = smt::permitted_narrowing(shader);
    ASSERT_EQ(declares_relaxed_precision(shader), !permitted.empty()) << file.path();
    for (size_t i = 0; i < permitted.size(); ++i) {
      const PrecisionAnalysis analysis(*shader.functions()[i]);
      for (const Instr* instr : shader.functions()[i]->instructions()) {
        if (instr->op == Op::kStore) continue;
        const bool low = is_low(analysis.narrowing_of(instr));
        EXPECT_EQ(low, permitted[i][instr->id()] != Narrowing::kNone) << file.path() << print_instruction(*instr);
        narrowable += low ? 1 : 0;
      }
    }
  }
  EXPECT_GT(narrowable, 100);
}

TEST(FileTests, FailOnEveryWrongVariant) {
  for (const WrongPass& wrong : wrong_passes()) {
    FileTest test = read_file_test(std::string(wrong.trap), all_passes()).value();
    for (Step& step : test.pipeline.steps) step.pass = &wrong.pass;
    EXPECT_FALSE(run_file_test(test).has_value()) << wrong.pass.name;
  }
}

TEST(FileTests, FailUntilTheirExpectationIsRewritten) {
  std::string path = testing::TempDir() + "stale.ssa";
  const std::string source = "// passes: dce\nlockstep 1\nfn main() {\n  %a = fadd 1.0, 2.0\n}\n";
  ASSERT_TRUE(write_file_atomically(path, source + "\n// expected:\n// something else\n").has_value());
  std::string update = "--update";
  std::vector<char*> arguments = {path.data(), path.data(), update.data()};
  EXPECT_EQ(file_test_main(2, arguments.data(), all_passes()), 1);
  EXPECT_EQ(file_test_main(3, arguments.data(), all_passes()), 0);
  EXPECT_EQ(read_file(path).value(), source + "\n// expected:\n// fn main() {}\n");
  EXPECT_EQ(file_test_main(2, arguments.data(), all_passes()), 0);
}

}  // namespace
}  // namespace lockstep::passes
