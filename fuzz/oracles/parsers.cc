#include "fuzz/oracles/parsers.h"

#include "fuzz/compiler/known_findings.h"
#include "ir/interp/machine/inputs_file.h"
#include "ir/interp/machine/run.h"
#include "ir/spirv/import.h"
#include "ir/text/text.h"
#include "ir/validate/validate.h"
#include "passes/registry.h"
#include "passes/rules/rule_set.h"
#include "support/shell.h"
#include "support/strings.h"

namespace lockstep::fuzz {
namespace {

using Verdict = std::optional<Failure>;

// `again` is what became of the printed `text`.
template <typename T>
Failure changed_by_printing(const Result<T>& again, const std::string& text) {
  return {.cause = "round-trip",
          .oracle = "text",
          .details = again ? "the text changes when it is read and printed again" : again.error().message,
          .after = text};
}

template <typename T, typename Check>
Parsed judge_result(const Result<T>& result, const Check& check) {
  if (result) return {true, check(*result)};
  if (!result.error().message.empty()) return {};
  return {false, Failure{.cause = "silent", .oracle = "diagnostics", .details = "an error has no message"}};
}

// For a format that has a printer.
template <typename Parse, typename Print>
Parsed judge_format(std::string_view bytes, const Parse& parse, const Print& print) {
  return judge_result(parse(bytes), [&](const auto& value) -> Verdict {
    const std::string text = print(value);
    const auto again = parse(text);
    if (again && print(*again) == text) return std::nullopt;
    return changed_by_printing(again, text);
  });
}

Verdict check_shader(const Shader& shader) {
  if (const Result<> valid = validate(shader); !valid)
    return Failure{.cause = "invalid", .oracle = "validator", .details = valid.error().message};
  const std::expected<Shader, Failure> again = round_trip(print_shader(shader));
  return again ? std::nullopt : Verdict(again.error());
}

Parsed judge_rules(std::string_view bytes) {
  const auto parse = [](std::string_view text) {
    return rules::parse_rules(text, "rules").transform([](std::vector<rules::Rule> list) {
      std::ignore = rules::RuleSet(list).check_usable();  // It may refuse them, but it must come to an end.
      return list;
    });
  };
  return judge_format(bytes, parse, [](const std::vector<rules::Rule>& list) {
    std::string text;
    for (const rules::Rule& rule : list) append(text, rule.text, '\n');
    return text;
  });
}

Parsed judge_inputs(std::string_view bytes) {
  const Shader& shader = shader_for_inputs();
  const auto parse = [&](std::string_view text) {
    Result<Inputs> inputs = parse_inputs(text, "inputs", shader);
    if (inputs) run(shader, *inputs);
    return inputs;
  };
  return judge_format(bytes, parse, [&](const Inputs& inputs) { return print_inputs(inputs, shader); });
}

// The small languages of the command line, each on the same bytes.
Parsed judge_options(std::string_view bytes) {
  const auto parse_steps = [](std::string_view text) { return passes::parse_steps(text); };
  const auto print_steps = [](const std::vector<passes::Step>& steps) {
    std::vector<std::string> words;
    for (const passes::Step& step : steps) words.push_back(to_string(step));
    return join(words, ",");
  };
  const auto parse_known = [](std::string_view text) { return KnownFindings::parse(text, "known"); };
  const auto print_known = [](const KnownFindings& known) {
    std::string text = "lockstep known-findings 1\n";
    for (const KnownFindings::Entry& entry : known.stale()) append(text, entry.text(), '\n');
    return text;
  };
  Parsed all;
  for (const Parsed& one :
       {judge_format(bytes, parse_steps, print_steps), judge_format(bytes, parse_known, print_known),
        judge_format(bytes, parse_target, [](const Target& target) { return to_string(target); })}) {
    if (one.failure) return one;
    all.accepted |= one.accepted;
  }
  all.failure = judge_format(bytes, split_command, quote_command).failure;
  return all;
}

}  // namespace

Parsed judge_parser(Mode mode, std::string_view bytes) {
  if (mode == Mode::kRules) return judge_rules(bytes);
  if (mode == Mode::kInputs) return judge_inputs(bytes);
  if (mode == Mode::kOptions) return judge_options(bytes);
  if (mode == Mode::kText)
    return judge_result(parse_case(bytes), [](const Case& input) { return check_shader(input.shader); });
  const auto import = [](const spirv::Words& words) { return spirv::import_module(words); };
  return judge_result(spirv::from_bytes(bytes, "module").and_then(import), check_shader);
}

std::expected<Shader, Failure> round_trip(const std::string& text) {
  Result<Shader> parsed = parse_shader(text);
  if (parsed && print_shader(*parsed) == text) return std::move(*parsed);
  return std::unexpected(changed_by_printing(parsed, text));
}

const Shader& shader_for_inputs() {
  static const Shader kShader = parse_shader(R"(lockstep 1
input @color: f32x4
input @index: i32
spec @mode: i32 default=2
uniform @scene: { scale: f16x2, lit: bool, lights: [{ range: f32, kind: u8 }, 3] }
push @push: { big: i64, fine: f64 }
buffer @data: { count: u32, items: [f32] }
output @out: f32x4
fn main() {
  %color = load @color
  %index = load @index
  %range = load @scene.lights[%index].range
  %item = load @data.items[%index]
  %length = array_length @data.items
  store @data.count, %length
  %lit = ffma %color, %range, %item
  store @out, %lit
}
)")
                                    .value();
  return kShader;
}

}  // namespace lockstep::fuzz
