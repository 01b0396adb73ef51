#include "app/cli/check_flags.h"

#include <algorithm>
#include <bit>

#include "app/cli/command.h"
#include "ir/io/forms.h"
#include "ir/source/source.h"
#include "ir/text/syntax.h"
#include "support/strings.h"

namespace lockstep::cli {
namespace {

// A number, and its exact value if it is written as a whole one, in decimal or in hex.
Result<Assumptions::Pin> parse_number(std::string_view text) {
  text = trim(text);
  if (text == "true" || text == "false") text = text == "true" ? "1" : "0";
  const bool is_negative = text.starts_with('-');
  const Result<uint64_t> size = parse_unsigned(text.substr(is_negative || text.starts_with('+') ? 1 : 0));
  if (!size) return parse_real(text).transform([](double value) { return Assumptions::Pin{"", value}; });
  const auto value = static_cast<double>(*size);
  return Assumptions::Pin{"", is_negative ? -value : value, is_negative ? -__int128_t{*size} : *size};
}

Result<Assumptions::Range> parse_range(std::string_view text) {
  const size_t equals = text.find('=');
  if (equals == 0 || equals == std::string_view::npos) return fail(cat("'", text, "' is not NAME=LOW..HIGH"));
  const std::string_view bounds = text.substr(equals + 1);
  const size_t dots = bounds.find("..");
  const Result<Assumptions::Pin> low = parse_number(bounds.substr(0, dots));
  const Result<Assumptions::Pin> high = dots == std::string_view::npos ? low : parse_number(bounds.substr(dots + 2));
  if (!low || !high) return std::unexpected(low ? high.error() : low.error());
  if (low->whole && high->whole ? low->whole > high->whole : low->value > high->value)
    return fail(cat("the range '", bounds, "' is empty"));
  return Assumptions::Range{std::string(trim(text.substr(0, equals))), low->value, high->value, low->whole,
                            high->whole};
}

Result<Assumptions::Pin> parse_pin(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, '=');
  if (parts.size() != 2 || parts[0].empty()) return fail(cat("'", text, "' is not NAME=VALUE"));
  return parse_number(parts[1]).transform([&](Assumptions::Pin pin) {
    pin.constant = trim(parts[0]);
    return pin;
  });
}

}  // namespace

void declare_pins(Options& options, std::vector<Assumptions::Pin>& pins) {
  const auto add_pin = [&pins](const std::string& text) {
    return parse_pin(text).transform([&](const auto& pin) { pins.push_back(pin); });
  };
  options.custom("--pin", "NAME=VALUE", add_pin, "A specialisation constant, by name or id; repeatable").repeats = true;
}

void declare_loading(Options& options, LoadOptions& loading) {
  options.text("--entry", "NAME", loading.entry, "The entry point, in HLSL or in a SPIR-V module that has several");
  const auto parse_stage = [&loading](const std::string& name) -> Result<> {
    const auto found = std::ranges::find(text::kStageWords, name);
    loading.stage = found == text::kStageWords.end() ? stage_of_extension(name)
                                                     : static_cast<Stage>(found - text::kStageWords.begin());
    if (loading.stage) return {};
    const std::vector<std::string> known(text::kStageWords.begin(), text::kStageWords.end());
    return fail(cat("'", name, "' is not one of ", join(known, ", "), suggestion(name, text::kStageWords)));
  };
  options.custom("--stage", "STAGE", parse_stage,
                 "The stage of a .glsl or .hlsl file: compute, vertex, fragment, mesh and so on, or its extension");
  source::Options& source = loading.source;
  const auto define = [&source](const std::string& text) { return source.define(text); };
  const auto include = [&source](const std::string& text) { return source.add_include_directory(text); };
  const auto aim = [&source](const std::string& text) { return source.set_target(text); };
  options.custom("-D", "NAME[=VALUE]", define, "Define a macro in GLSL or HLSL; repeatable").repeats = true;
  options.custom("-I", "DIR", include, "Look there too for what is #included; repeatable").repeats = true;
  options
      .custom(
          "--target-env", "ENV", aim,
          "vulkan1.0 to vulkan1.4, spirv1.0 to spirv1.6, or opengl (default: the first from vulkan1.1 on that fits)")
      .repeats = true;
}

void declare_target(Options& options, Target& target) {
  const auto parse = [&target](const std::string& text) {
    return parse_target(text).transform([&](const Target& parsed) { target = parsed; });
  };
  options.custom("--target", "T", parse, "generic (the default), dg2 or xe2, with any switches: 'dg2(has_mbcnt=true)'");
}

void declare_contract(Options& options, Contract& contract) {
  const auto parse = [&contract](const std::string& text) -> Result<> {
    if (text != "exact" && text != "shader") return fail(cat("'", text, "' is neither exact nor shader"));
    contract = text == "exact" ? Contract::float_exact() : Contract::float_shader();
    return {};
  };
  options.custom("--float", "exact|shader", parse, "Bit for bit, or with what BEFORE itself permits (the default)");
}

void declare_assumptions(Options& options, Assumptions& assumptions) {
  const auto add_range = [&assumptions](const std::string& text) {
    return parse_range(text).transform([&](const auto& range) { assumptions.ranges.push_back(range); });
  };
  options.custom("--assume", "NAME=LOW..HIGH", add_range, "An input's range, as in color.x=0..1; repeatable").repeats =
      true;
  declare_pins(options, assumptions.pins);
  options.flag("--robust-buffers", assumptions.robust_buffers, "Past a buffer's end, loads give 0 and stores vanish");
}

void declare_compiler_timeout(Options& options, double& seconds) {
  options.duration("--compiler-timeout", seconds, "How long the compiler may take on one shader");
}

void declare_subgroup_size(Options& options, int& lanes, std::string help) {
  const auto parse = [&lanes](const std::string& text) -> Result<> {
    const uint64_t size = parse_unsigned(text).value_or(0);
    if (size < kMinLanes || size > kMaxLanes || !std::has_single_bit(size)) {
      return fail(cat("'", text, "' is not 4, 8, 16, 32, 64 or 128"));
    }
    lanes = static_cast<int>(size);
    return {};
  };
  options.custom("--subgroup-size", "N", parse, std::move(help));
}

void declare_limits(Options& options, smt::CheckOptions& check) {
  declare_subgroup_size(options, check.subgroup_size, "Only this size (default: all from 4 to the target's largest)");
  options.duration("--timeout", check.timeout_seconds, "The limit on each check, in seconds or with a unit");
  options.integer("--memory", check.memory_megabytes, 16, 1 << 20, "The limit on each check, in megabytes");
  options.text("--dump-smt", "DIR", check.dump_directory, "Write each solver query there as SMT-LIB");
}

void declare_check(Options& options, smt::CheckOptions& check) {
  declare_contract(options, check.contract);
  declare_target(options, check.target);
  declare_limits(options, check);
  declare_assumptions(options, check.assumptions);
  options.flag("--assume-finite", check.assumptions.finite_inputs, "No input or texel is an Inf or a NaN");
  options.flag("--ignore-zero-sign", check.assumptions.ignores_zero_sign,
               "A result of 0 may become -0, and the reverse");
}

void declare_require_defined(Options& options, smt::CheckOptions& check) {
  options.flag("--require-defined", check.require_defined, "The result must have no undefined behaviour on any input");
}

}  // namespace lockstep::cli
