#include "fuzz/case.h"

#include <algorithm>

#include "ir/support/text.h"
#include "ir/text/scalar.h"
#include "ir/text/text.h"

namespace lockstep::fuzz {
namespace {

constexpr std::string_view kTwinLine = "\n; twin\n";

Result<> read_setting(Case& input, std::string_view key, std::string_view value) {
  if (key == "mode") return parse_mode(value).transform([&](Mode mode) { input.mode = mode; });
  if (key == "target") return parse_target(value).transform([&](const Target& target) { input.target = target; });
  if (key == "passes") input.passes = value;
  if (key != "seed") return {};
  const std::optional<uint64_t> seed = parse_scalar(kI64, value);
  if (!seed) return fail(cat("the seed is a number, not '", value, "'"));
  input.seed = *seed;
  return {};
}

}  // namespace

Result<Mode> parse_mode(std::string_view name) {
  const auto* found = std::ranges::find(kModeNames, name);
  if (found == kModeNames.end()) return fail(cat("unknown fuzzing mode '", name, "'", suggestion(name, kModeNames)));
  return static_cast<Mode>(found - kModeNames.begin());
}

Case Case::clone() const {
  return {mode, passes,         target,
          seed, shader.clone(), twin.transform([](const Shader& other) { return other.clone(); })};
}

Result<Case> parse_case(std::string_view text, std::string_view file_name) {
  const size_t end = text.find(kTwinLine);
  Result<Shader> shader = parse_shader(text.substr(0, end), file_name);
  if (!shader) return std::unexpected(shader.error());
  Case input{.shader = std::move(*shader)};
  if (end != std::string_view::npos) {
    Result<Shader> twin = parse_shader(text.substr(end + kTwinLine.size()), cat(file_name, " (twin)"));
    if (!twin) return std::unexpected(twin.error());
    input.twin = std::move(*twin);
  }
  int number = 0;
  for (const std::string_view line : split(text.substr(0, text.find("\nlockstep ")), '\n')) {
    ++number;
    const size_t colon = line.find(':');
    if (!line.starts_with(';') || colon == std::string_view::npos) continue;
    const Result<> read = read_setting(input, trim(line.substr(1, colon - 1)), trim(line.substr(colon + 1)));
    if (!read) return fail(cat(file_name, ':', number, ": ", read.error().message));
  }
  return input;
}

std::string print_case(const Case& input) {
  std::string text;
  if (input.mode) text += cat("; mode: ", to_string(*input.mode), '\n');
  if (!input.passes.empty()) text += cat("; passes: ", input.passes, '\n');
  if (input.target != Target()) text += cat("; target: ", to_string(input.target), '\n');
  text += cat("; seed: ", input.seed, '\n', print_shader(input.shader));
  return input.twin ? cat(text, kTwinLine, print_shader(*input.twin)) : text;
}

}  // namespace lockstep::fuzz
